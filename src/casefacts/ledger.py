"""The Ledger: cases in one database, with a cache of those in use. All storage goes through here."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self, TypeVar

from casefacts.case import Case
from casefacts.desk.sources import Fetch, Source
from casefacts.errors import InputError, shown
from casefacts.options import in_thread, name_of, profile_of, refuse_model
from casefacts.packet.meter import Counter, Meter
from casefacts.session import Live, Session

if TYPE_CHECKING:
    from casefacts.profile.model import Profile
    from casefacts.store.sql import CaseInfo

DEFAULT_TENANT = "default"
CASES_IN_MEMORY = 256
T = TypeVar("T")
F = TypeVar("F", bound=Fetch)


class Ledger:
    """Cases in one database. Threads and processes may share it."""

    def __init__(
        self,
        location: str | os.PathLike[str],
        model: None = None,
        *,
        profile: "Profile | str | os.PathLike[str] | None" = None,
        counter: Counter | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        from casefacts.store.sql import Store  # SQLAlchemy is slow to import, and compact does not need it

        refuse_model(model)
        if not isinstance(location, str | os.PathLike) or not os.fspath(location):
            raise InputError(f'a ledger is a file path or ":memory:", not {shown(location)}')
        if "://" in os.fspath(location):
            raise InputError('this release keeps its ledger in SQLite: give a file path or ":memory:", not a URL')
        self.profile = profile_of(profile)
        self.sources: dict[str, Source] = {}
        self._store = Store(os.path.expanduser(location))  # noqa: PTH111 (a Path would not leave ":memory:" as it is)
        self._meter = Meter(counter)
        self._clock = clock
        self._lock = threading.RLock()
        self._live: OrderedDict[tuple[str, str], Live] = OrderedDict()

    def case(self, id: str, *, tenant: str | None = None, customer: str | None = None, carry: bool = False) -> Case:
        """The case with this id in this tenant. It is stored with its first event.

        A customer is bound once, now or at a later call; another customer's case raises ScopeError. With `carry`, the
        case takes up that customer's live commitments, holds and open tasks from earlier cases.
        """
        case = Case(self, name_of("tenant", DEFAULT_TENANT if tenant is None else tenant), name_of("case id", id))
        if customer is not None:
            case._bind(name_of("customer", customer), carry)
        elif carry:
            raise InputError("carry=True needs customer=, which says whose earlier cases to carry from")
        return case

    def cases(self, tenant: str | None = None) -> "list[CaseInfo]":
        """The stored cases, of one tenant or of all, the most recently active first."""
        with self._lock:
            return self._store.list_cases(tenant)

    def source(self, name: str, topics: Sequence[str] | Callable[[str], bool]) -> Callable[[F], F]:
        """Register a function of the case's Scope, sync or async, to be called when a question is about a topic."""

        def register(fetch: F) -> F:
            self.sources[name] = Source(name_of("a source's name", name), fetch, topics)
            return fetch

        return register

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

    def _read(self, scope: tuple[str, str], read: Callable[[Session], T]) -> T:
        with self._lock:
            return read(Session(self._store, self._load, scope, self._clock()))

    def _write(self, scope: tuple[str, str], decide: Callable[[Session], T]) -> T:
        """Catch up, decide and append as one transaction, so that no other writer comes in between."""
        with self._lock:
            session = None
            try:
                with self._store.writing():
                    session = Session(self._store, self._load, scope, self._clock())
                    answer = decide(session)
                    session.flush()
            except BaseException:  # memory may now be ahead of the ledger
                for touched in session.lives if session else ():
                    self._live.pop(touched, None)
                raise
            return answer

    def _load(self, scope: tuple[str, str]) -> Live:
        live = self._live.pop(scope, None) or Live(scope, self._meter, self.profile)
        live.catch_up(self._store)
        self._live[scope] = live
        if len(self._live) > CASES_IN_MEMORY:
            self._live.popitem(last=False)
        return live


def open(
    location: str | os.PathLike[str],
    model: None = None,
    *,
    profile: "Profile | str | os.PathLike[str] | None" = None,
    counter: Counter | None = None,
    clock: Callable[[], float] = time.time,
) -> Ledger:
    """The ledger in an SQLite file, which is created if need be, or in ":memory:".

    `profile` is a Profile or the path of one. `counter` counts a text's tokens, in place of the built-in estimate.
    """
    return Ledger(location, model, profile=profile, counter=counter, clock=clock)


aopen = in_thread(open)
