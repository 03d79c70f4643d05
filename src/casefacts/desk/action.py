"""A call as the checks see it: what it is about, and whether it is the same as another."""

import json
import re
from collections.abc import Mapping

from casefacts.errors import InputError, shown
from casefacts.extract import rows
from casefacts.extract.exchange import Exchange, read_call
from casefacts.extract.outcomes import is_rehearsal
from casefacts.history import History
from casefacts.records import readings
from casefacts.wire.message import Call

_SIGNS = {"eur": "€", "gbp": "£", "usd": "$", "cad": "$", "aud": "$", "nzd": "$", "sgd": "$", "hkd": "$", "mxn": "$"}


class Action:
    """A call that is about to be made, or one that was."""

    def __init__(self, exchange: Exchange) -> None:
        self.name, self.fields, self.issue = exchange.call.name, exchange.arguments, exchange.issue
        self.signature, self.rules = exchange.signature, exchange.rules
        self.reads = exchange.reads and not is_rehearsal(self.fields)  # the tool may ignore a dry_run argument
        self.arguments: dict[str, str] = {}
        for item in self.fields:  # a list's order does not make it another call
            listed = [*filter(None, [self.arguments.get(item.key)]), item.text]
            self.arguments[item.key] = " & ".join(sorted(" & ".join(listed).split(" & ")))

    @classmethod
    def of(cls, history: History, name: str, arguments: Mapping[str, object] | str | None) -> "Action":
        try:
            text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments or {}), default=str)
        except (TypeError, ValueError):
            text = ""
        if not isinstance(rows.load(text), dict):
            raise InputError(f"arguments must be a mapping, or the JSON of one, not {shown(arguments)}")
        return cls(read_call(Call("", name, text, "chat"), 0, history.secrets, history.profile))

    def concerns(self, issue: str | None) -> bool | None:
        """Whether the call is about this issue. None if that cannot be told, as when it names no issue at all."""
        if issue is None or any(readings.same(item.text, issue) for item in self.fields):
            return True
        return False if self.issue else None

    def within(self, limits: Mapping[str, str] | None) -> bool:
        limits = limits or {}
        if currency := self.arguments.get("currency", "").lower():
            signs = {value[0] for value in limits.values() if value[:1] in _SIGNS.values()}
            if signs - {_SIGNS.get(currency)}:
                return False
        return all(readings.same(self.arguments.get(name, ""), value) for name, value in limits.items())

    def is_for_another(self, issue: str | None) -> bool:
        """Whether the call's own issue is a second one of the same make, whatever else its arguments mention."""
        if issue is None or self.issue is None or readings.same(self.issue, issue):
            return False
        return re.sub(r"[\d#]", "", self.issue).lower() == re.sub(r"[\d#]", "", issue).lower()

    def repeats(self, arguments: Mapping[str, str], issue: str | None) -> bool:
        """Whether an earlier call of the same tool was for the same thing."""
        if self.rules and self.rules.once_per:
            return self.within({name: arguments.get(name, "") for name in self.rules.once_per})
        return bool(self.concerns(issue)) if issue and self.issue else self.is_exactly(arguments)

    def is_exactly(self, arguments: Mapping[str, str]) -> bool:
        return arguments.keys() == self.arguments.keys() and self.within(arguments)
