"""The events of a case. They are only ever appended, and everything else is derived from them."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

EventType: TypeAlias = Literal["message", "declared", "sent", "customer"]


@dataclass(slots=True)
class Event:
    """One row of the ledger. docs/storage.md describes `data` for each type."""

    number: int  # from 1, without gaps
    type: EventType
    at: float  # seconds since 1970
    data: dict[str, Any]
    key: str | None = None  # the caller's id for a message, by which a retry is recognized
