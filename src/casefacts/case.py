"""The public Ledger and Case. All I/O happens here; what a case means is worked out elsewhere."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Self, TypeVar

from casefacts import recall as recalling
from casefacts.errors import InputError, ScopeError, shown
from casefacts.history import History
from casefacts.options import DEFAULT_BUDGET, in_thread, name_of, order_for, refuse_model, seconds_of
from casefacts.packet.meter import Counter, Meter
from casefacts.packet.prompt import Layout, Prompt
from casefacts.packet.report import Packet, report
from casefacts.records.events import Event
from casefacts.records.state import State, copy_records
from casefacts.wire.intake import Arrival, arrivals

if TYPE_CHECKING:
    from casefacts.store.sql import CaseInfo

DEFAULT_TENANT = "default"
CASES_IN_MEMORY = 256
T = TypeVar("T")


class Live:
    """A case in memory. A cache of the ledger: it catches up before each use, and is dropped after any failure."""

    def __init__(self, meter: Meter) -> None:
        self.row: int | None = None
        self.history = History()
        self.prompt = Prompt(self.history, meter)


class Ledger:
    """Cases in one database. Threads and processes may share it."""

    def __init__(
        self,
        location: str | os.PathLike[str],
        model: None = None,
        *,
        counter: Counter | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        from casefacts.store.sql import Store  # SQLAlchemy is slow to import, and compact does not need it

        refuse_model(model)
        if not isinstance(location, str | os.PathLike) or not os.fspath(location):
            raise InputError(f'a ledger is a file path or ":memory:", not {shown(location)}')
        if "://" in os.fspath(location):
            raise InputError('this release keeps its ledger in SQLite: give a file path or ":memory:", not a URL')
        self._store = Store(os.path.expanduser(location))  # noqa: PTH111 (a Path would not leave ":memory:" as it is)
        self._meter = Meter(counter)
        self._clock = clock
        self._lock = threading.RLock()
        self._live: OrderedDict[tuple[str, str], Live] = OrderedDict()

    def case(self, id: str, *, tenant: str | None = None, customer: str | None = None) -> "Case":
        """The case with this id in this tenant. It is stored with its first event.

        A customer is bound once, now or at a later call. Another customer's case raises ScopeError.
        """
        case = Case(self, name_of("tenant", DEFAULT_TENANT if tenant is None else tenant), name_of("case id", id))
        if customer is not None:
            case._bind(name_of("customer", customer))
        return case

    def cases(self, tenant: str | None = None) -> "list[CaseInfo]":
        """The stored cases, of one tenant or of all, the most recently active first."""
        with self._lock:
            return self._store.list_cases(tenant)

    def close(self) -> None:
        with self._lock:
            self._live.clear()
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    acase = in_thread(case)
    acases = in_thread(cases)

    def _read(self, scope: tuple[str, str], read: Callable[[Live], T]) -> T:
        with self._lock:
            return read(self._caught_up(scope))

    def _write(self, scope: tuple[str, str], decide: Callable[[Live, float], tuple[list[Event], T]]) -> T:
        """Catch up, decide and append as one transaction, so that no other writer comes in between."""
        with self._lock:
            try:
                with self._store.writing():
                    live = self._caught_up(scope)
                    events, answer = decide(live, self._clock())
                    if events:
                        if live.row is None:
                            live.row = self._store.create(*scope)
                        self._store.append(live.row, events)
            except BaseException:
                self._live.pop(scope, None)
                raise
            return answer

    def _caught_up(self, scope: tuple[str, str]) -> Live:
        live = self._live.pop(scope, None) or Live(self._meter)
        if live.row is None:
            live.row = self._store.find(*scope)
        if live.row is not None:
            for event in self._store.after(live.row, live.history.head):
                live.history.replay(event)
                live.prompt.replay(event)
        self._live[scope] = live
        if len(self._live) > CASES_IN_MEMORY:
            self._live.popitem(last=False)
        return live


class Case:
    """One conversation, with all that is known about it. Get one from `Ledger.case`."""

    def __init__(self, ledger: Ledger, tenant: str, id: str) -> None:
        self.tenant, self.id = tenant, id
        self._ledger, self._scope = ledger, (tenant, id)

    def __repr__(self) -> str:
        return f"Case({self.id!r}, tenant={self.tenant!r})"

    def add(
        self, *messages: object, id: str | None = None, at: datetime | None = None, author: str | None = None
    ) -> list[int]:
        """Store messages, all or none, and return their handles. Once this returns they are on disk.

        Each is a dict, an SDK's message or a whole response. A second call with the same `id` adds nothing.
        """
        arrived = arrivals(messages)
        key = None if id is None else name_of("id", id)
        by = None if author is None else name_of("author", author)
        when = None if at is None else seconds_of(at)

        def decide(live: Live, now: float) -> tuple[list[Event], list[int]]:
            history, events, handles = live.history, [], []
            for number, arrival in enumerate(arrived):
                own_key = (f"{key}\n{number}" if number else key) if key else _own_key(arrival)
                earlier = history.keys.get(own_key) if own_key else None
                if earlier and history.entries[earlier].message.raw == arrival.raw:
                    handles.append(earlier)
                    continue
                if earlier and key:
                    raise InputError(
                        f"message {arrival.place} reuses the id {shown(key)}, which another message already has"
                    )
                events.append(history.append(arrival, now if when is None else when, by, None if earlier else own_key))
                live.prompt.replay(events[-1])
                handles.append(history.head)
            return events, handles

        return self._ledger._write(self._scope, decide)

    def packet(
        self,
        budget: int = DEFAULT_BUDGET,
        *,
        layout: Layout = "append",
        system: object = None,
        tools: Sequence[object] | None = None,
        rebuild: bool = False,
    ) -> Packet:
        """The next request. It extends the one before unless `Packet.rebuilt` says why not.

        Pass the `system` prompt and `tools` that go with it, so that a change to them is noticed, and so that the
        prompt mentions recall if the agent has it. They are not part of the packet.
        """
        order = order_for(budget, layout, system=system, tools=tools, rebuild=rebuild)

        def decide(live: Live, now: float) -> tuple[list[Event], Packet]:
            event = live.prompt.next(order, now)
            return [event] if event else [], report(live.prompt, budget)

        return self._ledger._write(self._scope, decide)

    def state(self) -> State:
        """Every record, past ones too, each with its status and its evidence."""

        def read(live: Live) -> State:
            history = live.history
            return State(self.tenant, self.id, history.customer, history.head, copy_records(history.fold))

        return self._ledger._read(self._scope, read)

    def recall(
        self,
        handle: int | str | None = None,
        query: str | None = None,
        page: int | None = None,
        *,
        max_tokens: int = recalling.PAGE_TOKENS,
    ) -> recalling.Recalled:
        """An original message by its handle, the best matches for a query, or the matches within one message."""
        return self._ledger._read(
            self._scope, lambda live: recalling.recall(live.history, handle, query, page, max_tokens)
        )

    aadd = in_thread(add)
    apacket = in_thread(packet)
    astate = in_thread(state)
    arecall = in_thread(recall)

    def _bind(self, customer: str) -> None:
        def decide(live: Live, now: float) -> tuple[list[Event], None]:
            if live.history.customer == customer:
                return [], None
            if live.history.customer is not None:
                raise ScopeError(f"case {shown(self.id)} belongs to another customer")
            event = Event(live.history.head + 1, "customer", now, {"customer": customer})
            live.history.replay(event)
            return [event], None

        if self._ledger._read(self._scope, lambda live: live.history.customer) != customer:
            self._ledger._write(self._scope, decide)


def _own_key(arrival: Arrival) -> str | None:
    usable = arrival.id and arrival.id.isprintable() and len(arrival.id) <= 255
    return f"\n{arrival.id}" if usable else None


def open(
    location: str | os.PathLike[str],
    model: None = None,
    *,
    counter: Counter | None = None,
    clock: Callable[[], float] = time.time,
) -> Ledger:
    """The ledger in an SQLite file, which is created if need be, or in ":memory:".

    `counter` counts the tokens of a text, in place of the built-in estimate.
    """
    return Ledger(location, model, counter=counter, clock=clock)


aopen = in_thread(open)
