"""Every value that has reached a case from a source with standing. The agent's own words are not one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice

from casefacts.extract import rows
from casefacts.extract.values import figure
from casefacts.history import History
from casefacts.language.words import fold
from casefacts.records.record import Record
from casefacts.wire.tools import RECALL

_WORD = re.compile(r"[a-z0-9](?:[a-z0-9_@.+/-]{0,200}[a-z0-9])?")
UNITS = "$€£¥₹%"
_NUMBER = re.compile(r"(?<![a-z0-9_-])\d(?:[\d.,]{0,24}\d)?(?![a-z0-9_]{3}|-\d)")


class Known:
    """An index over a history. It catches up on use, so a check costs only what is new."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.words: dict[str, set[str | None]] = defaultdict(set)  # each with the issues under which it was seen
        self.figures: dict[Decimal, set[str]] = defaultdict(set)  # each with the signs beside it; "" for none
        self.texts: list[str] = []  # letters and digits only, to find a value however it is spaced
        self._entries = self._declared = 0
        self._carried: set[str] = set()

    def refresh(self, carried: Iterable[Record] = ()) -> "Known":
        history = self.history
        for entry in list(islice(reversed(history.entries.values()), len(history.entries) - self._entries))[::-1]:
            if entry.message.role != "assistant" or entry.channel == "representative":
                self._learn(entry.message.text, None)
            for exchange, result in zip(entry.exchanges, entry.message.results, strict=False):
                history.table(exchange)
                # An error echoes what it was given, and recall may return the agent's own words.
                if exchange.outcome != "failed" and exchange.call.name != RECALL:
                    escaped = "\\" in result.text
                    decoded = (
                        " ".join(item.text for item in rows.all_fields(rows.parse(result.text))) if escaped else ""
                    )
                    self._learn(f"{result.text} {decoded}", history.fold.as_known(exchange.issue))
        unread = [record for record in carried if record.id not in self._carried]
        self._carried.update(record.id for record in unread)
        for record in (*unread, *islice(history.fold.declared.values(), self._declared, None)):
            if record.type not in ("reservation", "call", "note"):
                self._learn(" ".join([record.value, record.issue or "", *(record.arguments or {}).values()]), None)
        self.words[fold(history.customer or "")].add(None)
        self._entries, self._declared = len(history.entries), len(history.fold.declared)
        return self

    def issues_of(self, text: str) -> set[str | None]:
        """The issues under which a value was seen; None stands for the case at large. Empty if it never was."""
        word = fold(text).strip("# ")
        if word in self.words:
            return self.words[word]
        spaced = " " in word or not _WORD.fullmatch(word)
        return {None} if spaced and self._holds(_bare(word)) else set()

    def has_digits(self, text: str) -> bool:
        return self._holds(_bare(fold(text))[-9:])

    def _holds(self, bare: str) -> bool:
        return any(bare in known for known in self.texts)

    def _learn(self, text: str, issue: str | None) -> None:
        text = fold(text)
        for word in set(_WORD.findall(text)):
            for part in {word, *word.split("/")}:
                self.words[part].add(issue)
        for number, unit in {(match[0], _unit_beside(match)) for match in _NUMBER.finditer(text)}:
            parts = [number, *number.split(",")] if number.count(".") > 1 else [number]
            for amount in (_as_written(part, found) for part in parts if (found := figure(part))):
                self.figures[amount].add(unit)
        if text.strip():
            self.texts.append(_bare(text))


def _unit_beside(number: re.Match[str]) -> str:
    before, after = number.string[number.start() - 1 : number.start()], number.string[number.end() : number.end() + 1]
    return next((sign for sign in (before, after) if sign and sign in UNITS), "")


def _as_written(text: str, number: str) -> Decimal:
    """With the decimals that it had, so that a hint says 249.50 and not 249.5."""
    whole, _, decimals = number.partition(".")
    return Decimal(f"{whole}.{decimals:0<2}" if text[-3:-2] in (".", ",") else number)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def nearest(figures: Iterable[Decimal], amount: Decimal) -> Decimal | None:
    """The known figure that `amount` could be a rounding of."""
    reach = max(Decimal(1), amount / 20)
    low, high = amount - reach, amount + reach
    close = (known for known in figures if low <= known <= high and known != amount)
    return min(close, key=lambda known: abs(known - amount), default=None)
