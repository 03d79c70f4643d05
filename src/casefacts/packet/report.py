"""A packet: the messages to send, with an account of what they cost and what they leave out."""

import marshal
from dataclasses import dataclass
from typing import Any

from casefacts.packet.prompt import Prompt


@dataclass(frozen=True, slots=True)
class Tokens:
    """Tokens by section. The system prompt and tools come on top."""

    facts: int
    summary: int
    updates: int
    turns: int

    @property
    def total(self) -> int:
        return self.facts + self.summary + self.updates + self.turns


@dataclass(frozen=True, slots=True)
class Shortened:
    """A result or message of which only part is in the request. `case.recall(handle)` has all of it."""

    handle: int
    rows_shown: int
    rows: int  # 0 for text


@dataclass(frozen=True, slots=True)
class LeftOut:
    messages: int  # how many are not in the request word for word
    shortened: tuple[Shortened, ...]
    records: tuple[str, ...]  # ids of the holds, corrections and actions that found no room

    def __bool__(self) -> bool:
        return bool(self.messages or self.shortened or self.records)


@dataclass(frozen=True, slots=True)
class Packet:
    messages: list[Any]  # dicts in the dialect that the case was given; typed so that any SDK accepts them
    tokens: Tokens
    left_out: LeftOut
    rebuilt: str | None  # why this request does not extend the one before, or None if it does
    overrun: (
        int  # tokens past the budget, which only signed reasoning in an open tool loop, or tool definitions, can cause
    )


def report(prompt: Prompt, budget: int) -> Packet:
    basis = prompt.basis
    turns = prompt.tokens - basis.facts - basis.summary - prompt.update_tokens
    shortened = tuple(Shortened(*entry) for entry in (*basis.rows, *prompt.shortened))
    return Packet(
        # The caller may edit these, as by adding cache_control. marshal is the quickest deep copy of plain data.
        marshal.loads(marshal.dumps([message.raw for message in prompt.messages], 2)),
        Tokens(basis.facts, basis.summary, prompt.update_tokens, turns),
        LeftOut(basis.retired, shortened, tuple(basis.records)),
        basis.reason if prompt.fresh else None,
        max(0, prompt.tokens - budget),
    )
