"""A record, and the statuses that it may pass through."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

Kind: TypeAlias = Literal["fact", "constraint", "task", "commitment"]
Speaker: TypeAlias = Literal["customer", "agent", "representative", "tool", "application"]

# From each status, where a record may go. Any status may also fall back to `stated`, from which it may go anywhere.
TRANSITIONS: dict[Kind, dict[str, tuple[str, ...]]] = {
    "fact": {
        "current": ("superseded", "disputed", "unconfirmed"),
        "unconfirmed": ("current", "superseded", "disputed"),
        "disputed": ("current", "superseded"),
        "superseded": (),
    },
    "constraint": {"active": ("lifted",), "lifted": ()},
    "task": {
        "open": ("done", "cancelled", "failed"),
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
    at: float = 0.0  # from the event
    author: str | None = None
    reason: str | None = None
    declared: bool = False  # made by the application, after which no extraction moves the record

    def to_dict(self) -> dict[str, Any]:
        optional = {"author": self.author, "reason": self.reason, "declared": self.declared or None}
        return {"record": self.record, "status": self.status, "source": self.source.to_dict(), **_present(optional)}

    @classmethod
    def from_dict(cls, data: dict[str, Any], at: float) -> "Change":
        return cls(**{**data, "source": Source.from_dict(data["source"]), "at": at})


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
    author: str | None = None  # for a commitment, who authorized it
    declared: bool = False  # by the application, or through its profile
    origin: str | None = None  # the system that a declared fact was read from
    action: str | None = None  # the tool that a hold blocks, or that a commitment allows
    arguments: dict[str, str] | None = None  # those that a commitment fixes
    evidence: str | None = None  # the application's own reference for it
    policy: str | None = None  # the version that it was decided under
    # The rest comes from the event, and is not stored again.
    at: float = 0.0
    turn: int = 0  # how many customer messages the case had by then
    case: str | None = None  # the earlier case that it is carried from
    history: list[Change] = field(default_factory=list)  # every status that it has had, the first included

    def accepts(self, status: str, declared: bool) -> bool:
        """How a call ended is only read from its result, so the application, which may know better, can say once."""
        corrects_a_call = declared and self.type == "call" and not self.declared and status in ("done", "failed")
        return corrects_a_call or may_move(self.kind, self.status, status)

    def copy(self, case: str | None = None) -> "Record":
        """One that later events do not change. With `case`, as another case that carries it from there sees it."""
        copied = replace(self, history=list(self.history), arguments=self.arguments and dict(self.arguments))
        if case:
            copied.id, copied.case = f"{case}/{self.id}", case
        return copied

    def stored(self) -> dict[str, Any]:
        """The record as it was first made. Its later statuses are stored with the events that caused them."""
        first = self.history[0].status if self.history else self.status
        data = {
            "id": self.id,
            "kind": self.kind,
            "status": first,
            "type": self.type,
            "value": self.value,
            "by": self.by,
        }
        return {
            **data,
            "source": self.source.to_dict(),
            **{name: own for name in _OPTIONAL if (own := getattr(self, name))},
        }

    @classmethod
    def from_stored(cls, data: dict[str, Any], at: float, turn: int) -> "Record":
        return cls(**{**data, "source": Source.from_dict(data["source"])}, at=at, turn=turn)

    def to_dict(self) -> dict[str, Any]:
        history = [
            {"status": step.status, "at": _time(step.at), "source": step.source.to_dict()}
            | _present({"author": step.author, "reason": step.reason})
            for step in self.history
        ]
        optional = {name: getattr(self, name) for name in (*_OPTIONAL, "case")}
        return {**self.stored(), **optional, "status": self.status, "at": _time(self.at), "history": history}


_OPTIONAL = (
    "key",
    "issue",
    "replaces",
    "about",
    "author",
    "declared",
    "origin",
    "action",
    "arguments",
    "evidence",
    "policy",
)


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def _present(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value is not None}
