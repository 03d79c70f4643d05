"""One use of the ledger: the cases that it has loaded, and the events that it will append to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from casefacts.desk.declare import Declaration
from casefacts.desk.known import Known
from casefacts.desk.view import View
from casefacts.errors import InputError, shown
from casefacts.history import History
from casefacts.packet.meter import Meter
from casefacts.packet.prompt import Prompt
from casefacts.records.events import Event

if TYPE_CHECKING:
    from casefacts.profile.model import Profile
    from casefacts.store.sql import Store

RELATED_CASES = 50  # of one customer, the newest


class Live:
    """A case in memory. A cache of the ledger: it catches up before each use, and is dropped after any failure."""

    def __init__(self, scope: tuple[str, str], meter: Meter, profile: Profile | None) -> None:
        self.scope = scope
        self.row: int | None = None
        self.history = History(profile, tenant=scope[0])
        self.prompt = Prompt(self.history, meter)
        self.known = Known(self.history)
        self.new: list[Event] = []

    def catch_up(self, store: Store) -> None:
        if self.row is None:
            self.row = store.find(*self.scope)
        for event in () if self.row is None else store.after(self.row, self.history.head):
            self.history.replay(event)
            self.prompt.replay(event)


class Session:
    def __init__(
        self, store: Store, load: Callable[[tuple[str, str]], Live], scope: tuple[str, str], now: float
    ) -> None:
        self.store, self.now, self._load = store, now, load
        self.live = load(scope)
        self.history = self.live.history
        self.lives = {scope: self.live}

    def view(self, all_cases: bool = False) -> View:
        """The case with those that it carries from. With `all_cases`, the customer's others as well."""
        history, (tenant, _) = self.history, self.live.scope
        view = View(history)
        if history.customer and self.live.row and (all_cases or history.carries_from is not None):
            for row, name in self.store.cases_of(tenant, history.customer)[-RELATED_CASES:]:
                earlier = history.carries_from is not None and row < self.live.row
                if row != self.live.row and (earlier or all_cases):
                    if (tenant, name) not in self.lives:
                        self.lives[tenant, name] = self._load((tenant, name))
                    view.others[name] = self.lives[tenant, name].history
                    view.earlier |= {name: view.others[name]} if earlier else {}
        return view

    @contextmanager
    def declaring(self, author: str | None = None, at: float | None = None, case: str = "") -> Iterator[Declaration]:
        """One event, on this case or on the earlier one that a carried record lives in."""
        if case and case not in self.view().earlier:
            raise InputError(f"this case carries nothing from {shown(case)}")
        live = self.lives[self.live.scope[0], case] if case else self.live
        declaration = Declaration(live.history, self.now if at is None else at, author)
        yield declaration
        live.new.append(declaration.event())

    def as_of(self, keep: Callable[[Event], bool]) -> History:
        """The case as it was before the first event that `keep` turns down."""
        history = History(self.history.profile)
        for event in () if self.live.row is None else self.store.after(self.live.row, 0):
            if not keep(event):
                break
            history.replay(event)
        return history

    def flush(self) -> None:
        for live in self.lives.values():
            if live.new:
                if live.row is None:
                    live.row = self.store.create(*live.scope)
                self.store.append(live.row, live.new)
                live.new = []
