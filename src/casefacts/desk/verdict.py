"""The answer to "may this be done?" and "may this be said?"."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from casefacts.markers import NOT_ALLOWED
from casefacts.records.record import Record

Code: TypeAlias = Literal[
    "hold",
    "no_approval",
    "revoked",
    "already_done",
    "outcome_unknown",
    "stale",
    "superseded",
    "not_in_case",
    "other_issue",
    "rounded",
]


@dataclass(frozen=True, slots=True)
class Reason:
    code: Code
    blocks: bool  # a declared rule or a fact on record. What is only guessed from the dialogue warns
    message: str
    evidence: Record | None = None

    def detached(self) -> "Reason":
        """With a copy of its evidence, which later events do not change."""
        return replace(self, evidence=self.evidence.copy()) if self.evidence else self


@dataclass(frozen=True, slots=True)
class Verdict:
    """True when nothing blocks. `str()` of it can go to the agent as a tool's result."""

    reasons: tuple[Reason, ...]
    reservation: Record | None = None

    @property
    def allowed(self) -> bool:
        return not any(reason.blocks for reason in self.reasons)

    @property
    def warnings(self) -> tuple[Reason, ...]:
        return tuple(reason for reason in self.reasons if not reason.blocks)

    def __bool__(self) -> bool:
        return self.allowed

    def __str__(self) -> str:
        if not self.reasons:
            return "Allowed."
        heading = "Allowed, with warnings:" if self.allowed else NOT_ALLOWED
        return "\n".join([heading, *(f"- {reason.message}" for reason in self.reasons)])
