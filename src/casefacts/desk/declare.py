"""What the application puts on record. Each `Declaration` becomes one event."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from casefacts.errors import InputError, TransitionError, shown
from casefacts.extract import secrets
from casefacts.history import History
from casefacts.records import readings
from casefacts.records.events import Event
from casefacts.records.record import Change, Kind, Record, Source

Scalar: TypeAlias = str | int | Decimal
LONGEST = 2000  # characters of a value or a reason


class Declaration:
    def __init__(self, history: History, at: float, author: str | None = None) -> None:
        self.history, self.fold, self.at, self.author = history, history.fold, at, author
        self.source = Source(history.head + 1)
        self.records: list[Record] = []
        self.changes: list[Change] = []

    def event(self) -> Event:
        self.history.head = self.source.event
        data: dict[str, Any] = {
            "author": self.author,
            "records": [record.stored() for record in self.records],
            "changes": [change.to_dict() for change in self.changes],
        }
        return Event(self.source.event, "declared", self.at, {name: item for name, item in data.items() if item})

    def add(self, kind: Kind, status: str, type: str, value: str, **fields: Any) -> Record:
        record_id = f"{self.source.event}.{len(self.records) + 1}"
        record = Record(record_id, kind, status, type, value, "application", self.source, declared=True, **fields)
        record.at, record.author, record.turn = self.at, self.author, self.history.turn
        if record.issue:
            record.issue = self.fold.as_known(record.issue)
        self.records.append(record)
        self.fold.add(record)
        return record

    def move(self, record: Record, status: str, reason: str | None = None) -> None:
        if record.status == status and reason is None and record.kind == "fact":
            return
        if not record.accepts(status, declared=True):
            raise TransitionError(f"{record.kind} {record.id} is {record.status}, so it cannot become {status}")
        change = Change(record.id, status, self.source, self.at, self.author, reason, declared=True)
        self.changes.append(change)
        self.fold.change(change)

    def find(self, record_id: str, kind: Kind) -> Record:
        record = self.fold.records.get(record_id)
        if record is None:
            raise InputError(f"this case has no record {shown(record_id)}")
        if record.kind != kind:
            raise InputError(f"record {record_id} is a {record.kind}, not a {kind}")
        return record

    def read_fact(self, key: str, value: str | None, issue: str | None, origin: str | None) -> Record:
        """A source's newest reading. None is a lookup that failed."""
        issue = self.fold.as_known(issue)
        old = readings.last_from(self.fold, key, issue, origin)
        if old and old.at > self.at and old.by != "customer":  # it was overtaken on its way here
            return self.add("fact", "superseded", "field", value or "", key=key, issue=issue, origin=origin)
        if old:
            self.move(old, "superseded")
        status, text = ("unconfirmed", "") if value is None else ("current", value)
        record = self.add("fact", status, "field", text, key=key, issue=issue, origin=origin, replaces=old and old.id)
        for other, standing in readings.reconcile(self.fold, key, issue):
            self.move(other, standing)
        return record

    def fail_lookup(self, key: str, issue: str | None, origin: str | None) -> Record:
        """With no source named, none of them can confirm its reading."""
        sides = [side for side in readings.live(self.fold, key, self.fold.as_known(issue)) if side.declared]
        origins = [origin] if origin or not sides else [side.origin for side in sides]
        return [self.read_fact(key, None, issue, one) for one in origins][-1]

    def settle_fact(
        self, key: str, issue: str | None, value: str | None, origin: str | None, reason: str | None
    ) -> Record:
        """Put one value in the place of every reading: the one given, or that of the source named."""
        issue = self.fold.as_known(issue)
        sides = readings.live(self.fold, key, issue)
        if not sides:
            raise InputError(f"this case has no fact {shown(key)}" + (f" for {shown(issue)}" if issue else ""))
        if value is None:
            chosen = next((side for side in sides if readings.origin_of(side) == origin and side.value), None)
            if chosen is None:
                names = ", ".join(readings.origin_of(side) for side in sides)
                raise InputError(f"{shown(key)} has no reading from {shown(origin)}; it has readings from {names}")
            value = chosen.value
        for side in sides:
            self.move(side, "superseded", reason)
        replaced = next((side for side in sides if not readings.same(side.value, value)), sides[0])
        return self.add("fact", "current", "field", value, key=key, issue=issue, replaces=replaced.id)


def text_of(what: str, value: object, key: str = "") -> str:
    """A declared value as it is stored: exact, and with any secret hidden."""
    if isinstance(value, float):
        raise InputError(f'{what} is a float, which cannot hold money exactly: pass "{value}" or a Decimal')
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal) or not str(value).strip():
        raise InputError(f"{what} must be a string that is not empty, a whole number or a Decimal, not {shown(value)}")
    text = format(value, "f") if isinstance(value, Decimal) else str(value)
    if len(text) > LONGEST:
        raise InputError(f"{what} has {len(text)} characters, and the most is {LONGEST}")
    return secrets.hide_field(key, text)


def optional(what: str, value: object) -> str | None:
    return None if value is None else text_of(what, value)


def limits_of(arguments: Mapping[str, Scalar] | None) -> dict[str, str] | None:
    if arguments is not None and not isinstance(arguments, Mapping):
        raise InputError(f"arguments must be a mapping of names to values, not {shown(arguments)}")
    return {str(name): text_of(f"argument {name}", value, name) for name, value in (arguments or {}).items()} or None
