"""A record, and the statuses that it may pass through."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

Kind: TypeAlias = Literal["fact", "constraint", "task", "commitment"]
Speaker: TypeAlias = Literal["customer", "agent", "tool", "application"]

# From each status, where a record may go. Any status may also fall back to `stated`, from which it may go anywhere.
TRANSITIONS: dict[Kind, dict[str, tuple[str, ...]]] = {
    "fact": {
        "current": ("superseded", "disputed"),
        "unconfirmed": ("current", "superseded", "disputed"),
        "disputed": ("current", "superseded"),
        "superseded": (),
    },
    "constraint": {"active": ("lifted",), "lifted": ()},
    "task": {
        "open": ("done", "cancelled"),
        "unknown": ("done", "failed"),
        "done": (),
        "cancelled": (),
        "failed": (),
    },
    "commitment": {
        "proposed": ("approved", "refused", "revoked", "fulfilled"),
        "approved": ("fulfilled", "revoked"),
        "fulfilled": (),
        "revoked": (),
        "refused": (),
    },
}


def may_move(kind: Kind, old: str, new: str) -> bool:
    statuses = TRANSITIONS[kind]
    if old == "stated":
        return new in statuses
    return new in statuses[old] or (new == "stated" and bool(statuses[old]))


@dataclass(frozen=True, slots=True)
class Source:
    """Where the evidence is: a span of an event's text, or a place in one of its tool calls or results."""

    event: int
    start: int | None = None
    end: int | None = None
    call: str | None = None
    path: str | None = None

    def to_dict(self) -> dict[str, Any]:
        span = None if self.start is None else [self.start, self.end]
        return _present({"event": self.event, "span": span, "call": self.call, "path": self.path})

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Source":
        start, end = data.get("span", (None, None))
        return cls(data["event"], start, end, data.get("call"), data.get("path"))


@dataclass(frozen=True, slots=True)
class Change:
    """A record's move to a new status, with the evidence for it."""

    record: str
    status: str
    source: Source

    def to_dict(self) -> dict[str, Any]:
        return {"record": self.record, "status": self.status, "source": self.source.to_dict()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Change":
        return cls(data["record"], data["status"], Source.from_dict(data["source"]))


@dataclass(slots=True, eq=False)
class Record:
    id: str
    kind: Kind
    status: str
    type: str  # amount, address, hold, request, call, offer, ...
    value: str
    by: Speaker
    source: Source
    key: str | None = None
    issue: str | None = None
    replaces: str | None = None  # the id of the record that this one took the place of
    about: str | None = None  # the id of the record that these later words, or this rival value, bear on
    # The rest comes from the event, and is not stored again.
    at: float = 0.0
    author: str | None = None
    turn: int = 0  # how many customer messages the case had by then
    history: list[Change] = field(default_factory=list)  # every status that it has had, the first included

    def stored(self) -> dict[str, Any]:
        """The record as it was first made. Its later statuses are stored with the events that caused them."""
        first = self.history[0].status if self.history else self.status
        required = {"id": self.id, "kind": self.kind, "status": first, "type": self.type, "value": self.value}
        links = {"key": self.key, "issue": self.issue, "replaces": self.replaces, "about": self.about}
        return {**required, "by": self.by, "source": self.source.to_dict(), **_present(links)}

    @classmethod
    def from_stored(cls, data: dict[str, Any]) -> "Record":
        return cls(**{**data, "source": Source.from_dict(data["source"])})

    def to_dict(self) -> dict[str, Any]:
        history = [{"status": change.status, "source": change.source.to_dict()} for change in self.history]
        links = {"key": self.key, "issue": self.issue, "replaces": self.replaces, "about": self.about}
        when = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="seconds")
        return {**self.stored(), **links, "status": self.status, "at": when, "author": self.author, "history": history}


def _present(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value is not None}
