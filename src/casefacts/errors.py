"""Errors, split by whose fault they are. Each message is one line that names the cause and the place."""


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


class ScopeError(CasefactsError):
    """The case or the data belongs to another customer. Nothing was stored or shown."""


class StoreError(CasefactsError):
    """The ledger could not be read or written. A write that raised this was not acknowledged."""


def shown(value: object, limit: int = 40) -> str:
    """A caller's value as it may appear in an error: short, on one line, with control characters escaped."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"
