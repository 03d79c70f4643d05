"""A note is one thing that could be written into the block or the story, with what it would add and what it costs."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, TypeAlias

from casefacts import markers
from casefacts.extract.secrets import HIDDEN

Place: TypeAlias = tuple[int, int]  # an event, and an offset or position within it
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_HIDDEN_RUN = re.compile(f"{HIDDEN}{{2,}}")


class Tier(IntEnum):
    """Room is given tier by tier. Within a tier, by what a note adds for each token."""

    DECLARED = 0
    BINDING = 1  # holds, approvals and conflicts
    SETTLED = 2  # corrections and actions
    OTHER = 3


@dataclass(slots=True, eq=False)
class Note:
    place: Place
    text: str
    terms: dict[str, float] = field(default_factory=dict)  # what it tells. A term already told counts for nothing
    bonus: float = 0.0  # its worth apart from its terms
    decides: float = 0.0  # how far it records a decision, which matters while it is recent
    section: Literal["facts", "story"] = "facts"
    tier: Tier = Tier.OTHER
    parent: "Note | None" = None  # it is written under this note, or on its line
    joint: str | None = None  # what parts it from its neighbor on the parent's line; None for a line of its own
    needs: tuple[Place, ...] = ()  # it would mislead without these
    short: "Note | None" = None  # a shorter form of it, which it takes the place of
    issue: str | None = None
    record: str | None = None
    rows: int = 0  # on a result's heading, how many rows the result has; on a row, 1
    restates: bool = False  # worth having even while its message is still in the request
    cost: float = 0.0


def clean(text: str) -> str:
    """Someone's text, made safe for one line of a block: it can start no line and close no marker."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub(" ", text)
    if HIDDEN in text:
        text = _HIDDEN_RUN.sub(HIDDEN * 4, text)
    return markers.defuse(text)


def merge(into: dict[str, float], terms: dict[str, float], factor: float = 1.0) -> dict[str, float]:
    for term, weight in terms.items():
        if weight * factor > into.get(term, 0):
            into[term] = weight * factor
    return into
