"""Errors, split by whose fault they are. Each message is one line that names the cause and the place."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any


class CasefactsError(Exception):
    """The base of every error that casefacts raises on purpose."""


class InputError(CasefactsError, ValueError):
    """The caller's messages, file or arguments cannot be used. Nothing was stored."""


class BudgetError(InputError):
    """What must stay in the request does not fit. `needed` is a budget that would do."""

    def __init__(self, budget: int, needed: int) -> None:
        super().__init__(budget, needed)
        self.budget = budget
        self.needed = needed

    def __str__(self) -> str:
        return f"budget={self.budget} is too small: what must stay in this request needs {self.needed} tokens"


class TransitionError(InputError):
    """A record cannot go from its status to the one asked for. Nothing was stored."""


class ScopeError(CasefactsError):
    """The case or the data belongs to another customer. Nothing was stored or shown."""


class StoreError(CasefactsError):
    """The ledger could not be read or written. A write that raised this was not acknowledged."""


def shown(value: object, limit: int = 40) -> str:
    """A caller's value as it may appear in an error: short, on one line, with control characters escaped."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def explain(error: Any, names: Sequence[str] = ()) -> str:
    """A pydantic validation error on one line: where, what, and for a misspelled name the one that was meant."""
    problems = []
    for problem in error.errors()[:3]:
        place, cause = [str(part) for part in problem["loc"]], problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            close = get_close_matches(place[-1], [name for name in names if name != place[-1]], 1)
            cause = "there is no such setting here" + (f"; did you mean {close[0]}?" if close else "")
        problems.append(f"{'.'.join(place)}: {cause}".removeprefix(": "))
    return "; ".join(problems).replace("\n", " ")
