"""The Case: one conversation, its packets and its state."""

import logging
from collections.abc import Awaitable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from casefacts import recall as recalling
from casefacts.declaring import Declaring, spend_approvals
from casefacts.desk import lines, sources
from casefacts.desk.declare import text_of
from casefacts.desk.sources import Document, Scope, Source
from casefacts.errors import InputError, ScopeError, shown
from casefacts.options import DEFAULT_BUDGET, in_thread, optional_name, order_for, seconds_of
from casefacts.packet.prompt import Layout, Order
from casefacts.packet.report import Packet, report
from casefacts.records.events import Event
from casefacts.records.state import State
from casefacts.session import Session
from casefacts.wire.intake import Arrival, arrivals

if TYPE_CHECKING:
    import asyncio

    from casefacts.ledger import Ledger

log = logging.getLogger("casefacts")


class Case(Declaring):
    """One conversation, with all that is known about it. Get one from `Ledger.case`."""

    def __init__(self, ledger: "Ledger", tenant: str, id: str) -> None:
        self.tenant, self.id = tenant, id
        self._ledger, self._scope = ledger, (tenant, id)

    def __repr__(self) -> str:
        return f"Case({self.id!r}, tenant={self.tenant!r})"

    def add(
        self,
        *messages: object,
        id: str | None = None,
        at: datetime | None = None,
        author: str | None = None,
        channel: Literal["representative", "note"] | None = None,
    ) -> list[int]:
        """Store messages, all or none, and return their handles. Once this returns they are on disk.

        Each is a dict, an SDK's message or a whole response. A second call with the same `id` adds nothing. `channel`
        marks assistant messages as a human representative's, or any as internal notes, which the agent does not see.
        """
        if channel not in (None, "representative", "note"):
            raise InputError(f'channel must be "representative" or "note", not {shown(channel)}')
        if channel == "representative" and author is None:
            raise InputError("a representative's message needs author=, their name")
        arrived = arrivals(messages)
        key, by = optional_name("id", id), optional_name("author", author)
        when = None if at is None else seconds_of(at)

        def decide(session: Session) -> list[int]:
            keys = [(f"{key}\n{n}" if n else key) if key else _own_key(arrival) for n, arrival in enumerate(arrived)]
            moment = session.now if when is None else when
            return [_add(session, *pair, moment, by, channel) for pair in zip(arrived, keys, strict=True)]

        return self._ledger._write(self._scope, decide)

    def packet(
        self,
        budget: int = DEFAULT_BUDGET,
        *,
        layout: Layout = "append",
        system: object = None,
        tools: Sequence[object] | None = None,
        notes: bool = False,
        rebuild: bool = False,
    ) -> Packet:
        """The next request. It extends the one before unless `Packet.rebuilt` says why not.

        Pass the `system` prompt and `tools` that go with it, so that a change to them is noticed, and so that the
        prompt mentions recall if the agent has it. They are not part of the packet. `notes` shows internal notes.
        """
        order = order_for(budget, layout, system=system, tools=tools, notes=notes, rebuild=rebuild)
        scope, needed = self._needed()
        return self._packet(order, {source.name: _fetch(source, scope) for source in needed})

    async def apacket(
        self,
        budget: int = DEFAULT_BUDGET,
        *,
        layout: Layout = "append",
        system: object = None,
        tools: Sequence[object] | None = None,
        notes: bool = False,
        rebuild: bool = False,
    ) -> Packet:
        """`packet`, with its sources fetched together, and async ones on the caller's own event loop."""
        import asyncio

        order = order_for(budget, layout, system=system, tools=tools, notes=notes, rebuild=rebuild)
        scope, needed = await asyncio.to_thread(self._needed) if self._ledger.sources else self._needed()
        loop = asyncio.get_running_loop()
        fetched = await asyncio.gather(*(asyncio.to_thread(_fetch, source, scope, loop) for source in needed))
        return await asyncio.to_thread(self._packet, order, {s.name: d for s, d in zip(needed, fetched, strict=True)})

    def brief(self, budget: int = 1500, *, notes: bool = False) -> str:
        """The case on its own, with no turns, for a person or another agent who takes it over."""
        order = order_for(budget, "top", notes=notes)
        return self._ledger._read(
            self._scope,
            lambda session: session.live.prompt.brief(order, lines.lines(session.view(), session.now, notes)),
        )

    def state(self, as_of: int | datetime | None = None) -> State:
        """Every record, past ones too, each with its status and its evidence: now, or as of an event or a time."""
        moment = None if as_of is None or type(as_of) is int else seconds_of(as_of, "as_of")

        def happened(event: Event) -> bool:
            return (
                event.number <= as_of if isinstance(as_of, int) else event.type == "sent" or event.at <= (moment or 0)
            )

        def read(session: Session) -> State:
            history = session.history if as_of is None else session.as_of(happened)
            carried = session.view().carried() if as_of is None else ()
            records = tuple(record.copy() for record in (*carried, *history.fold.records.values()))
            return State(self.tenant, self.id, history.customer, history.head, records)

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
            self._scope, lambda session: recalling.recall(session.history, handle, query, page, max_tokens)
        )

    aadd = in_thread(add)
    abrief = in_thread(brief)
    astate = in_thread(state)
    arecall = in_thread(recall)

    def _needed(self) -> tuple[Scope, list[Source]]:
        def read(session: Session) -> tuple[Scope, list[Source]]:
            needed = sources.needed(session.history, list(self._ledger.sources.values()))
            return Scope(self.tenant, self.id, session.history.customer), needed

        return (
            self._ledger._read(self._scope, read) if self._ledger.sources else (Scope(self.tenant, self.id, None), [])
        )

    def _packet(self, order: Order, fetched: dict[str, Document | None]) -> Packet:
        def decide(session: Session) -> Packet:
            for name, document in fetched.items():
                with session.declaring() as declaration:
                    sources.record(declaration, name, document)
            prompt = session.live.prompt
            if event := prompt.next(order, session.now, lines.lines(session.view(), session.now, order.notes)):
                session.live.new.append(event)
            return report(prompt, order.budget)

        return self._ledger._write(self._scope, decide)

    def _bind(self, customer: str, carry: bool) -> None:
        def is_bound(session: Session) -> bool:
            if session.history.customer not in (None, customer):
                raise ScopeError(f"case {shown(self.id)} belongs to another customer")
            return session.history.customer == customer and (session.history.carries_from is not None or not carry)

        def decide(session: Session) -> None:
            if not is_bound(session):
                event = Event(session.history.head + 1, "customer", session.now, {"customer": customer, "carry": carry})
                session.history.replay(event)
                session.live.new.append(event)

        if not self._ledger._read(self._scope, is_bound):
            self._ledger._write(self._scope, decide)


def _add(
    session: Session, arrival: Arrival, key: str | None, at: float, author: str | None, channel: str | None
) -> int:
    history = session.history
    if earlier := history.keys.get(key or ""):
        if earlier not in history.entries or history.entries[earlier].message.raw == arrival.raw:
            return earlier
        if key and not key.startswith("\n"):
            raise InputError(f"message {arrival.place} reuses the id {shown(key)}, which another message already has")
        key = None
    if channel == "note":
        with session.declaring(author, at) as declaration:
            declaration.add("fact", "stated", "note", text_of("a note", history.parse(arrival).text))
        session.live.new[-1].key = key
        history.keys.update({key: history.head} if key else {})
        return history.head
    event = history.append(arrival, at, author, key, channel)
    session.live.prompt.replay(event)
    session.live.new.append(event)
    if history.entries[event.number].message.results:
        spend_approvals(session)
    return event.number


def _own_key(arrival: Arrival) -> str | None:
    """A message's own id. No id that the caller gives can begin with a line break, so the two never meet."""
    usable = arrival.id and arrival.id.isprintable() and len(arrival.id) <= 255
    return f"\n{arrival.id}" if usable else None


def _fetch(source: Source, scope: Scope, loop: "asyncio.AbstractEventLoop | None" = None) -> Document | None:
    """None if the source failed, or returned what is not this customer's. The packet then says "cannot confirm"."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def awaited(pending: Awaitable[object]) -> object:
        return await pending

    try:
        fetched: object = source.fetch(scope)
        if isinstance(fetched, Awaitable):
            with ThreadPoolExecutor(1) as apart:  # the caller's own thread may be running a loop already
                call = awaited(fetched)
                running = asyncio.run_coroutine_threadsafe(call, loop) if loop else apart.submit(asyncio.run, call)
                fetched = running.result()
        return sources.admit(fetched, scope)
    except Exception as error:  # an error's text may hold a customer's data, so only its type is logged
        cause = error if isinstance(error, ScopeError) else type(error).__name__
        log.warning("source %r gave nothing for case %r: %s", source.name, scope.case, cause)
        return None
