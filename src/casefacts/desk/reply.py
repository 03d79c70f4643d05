"""Finds the rounded, superseded and invented values in a draft answer."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from casefacts.desk.known import UNITS, Known, nearest
from casefacts.desk.verdict import Reason
from casefacts.extract.reading import read
from casefacts.extract.values import DIGITS, Value, figure
from casefacts.history import History
from casefacts.language.words import fold as folded
from casefacts.language.words import name_parts
from casefacts.packet.notes import clean
from casefacts.records import readings
from casefacts.records.fold import Fold
from casefacts.records.record import Record

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MOST_TERMS = 12


def check_reply(history: History, known: Known, text: str) -> list[Reason]:
    values = [value for sentence in read(text, known_secrets=history.secrets).sentences for value in sentence.values]
    amounts = {Decimal(found) for value in values if value.type == "amount" and (found := figure(value.text))}
    worked_out = set(_sums(sorted(amounts & known.figures.keys())[:_MOST_TERMS]))
    reasons = (
        _outdated(history.fold, value, values, text) or _flaw(history, known, value, text, worked_out)
        for value in values
    )
    return list({reason.message: reason for reason in reasons if reason}.values())


def _sums(amounts: list[Decimal]) -> Iterator[Decimal]:
    """What a reply can work out from the known amounts that it shows."""
    yield from (larger - smaller for smaller, larger in combinations(amounts, 2))
    for size in {2, 3, len(amounts)} - {0, 1}:
        yield from (sum(chosen, Decimal(0)) for chosen in combinations(amounts, size))


def _outdated(fold: Fold, value: Value, values: Sequence[Value], text: str) -> Reason | None:
    """A declared fact's earlier reading, in any spelling, unless some fact still has that value."""
    if value.type in ("name", "text", "number", "quantity"):
        return None
    sides = [side for key, issue in fold.readings for side in readings.live(fold, key, issue)]
    if any(_states(side, value) for side in sides):
        return None
    said = fold.said.get(("customer", value.term))
    for side in sides:
        named = any(part in folded(text) for part in name_parts(str(side.key)))
        if value.type == "amount" and side.origin and said and said.status == "current" and not named:
            continue  # the customer's own figure, which a balance once happened to equal
        if not any(_states(old, value) for old in fold.earlier(side)):
            continue
        if side.status == "unconfirmed":
            return Reason(
                "stale", True, clean(f"{value.text} cannot be confirmed: the {side.key} lookup failed."), side
            )
        if not any(_states(side, other) for other in values):
            return Reason("superseded", True, clean(f"{value.text} was replaced by {side.value}."), side)
    return None


def _states(record: Record, value: Value) -> bool:
    """Whether a reading is this value, or has it among its words."""
    if readings.same(record.value, value.text):
        return True
    own = (found for sentence in read(record.value[:300]).sentences for found in sentence.values)
    if value.type == "date" and (day := _day_of(value.text)):
        return any(found.type == "date" and _day_of(found.text) == day for found in own)
    return any(found.type == value.type and found.sense == value.sense for found in own)


def _flaw(history: History, known: Known, value: Value, text: str, worked_out: set[Decimal]) -> Reason | None:
    said = clean(value.text)
    if (old := history.fold.superseded(value.text)) and not old.declared:
        new = history.fold.newest(old)
        explained = folded(new.value) in folded(text)
        return None if explained else Reason("superseded", True, f"{said} was replaced by {clean(new.value)}.", new)
    if value.type in ("amount", "percent") and (found := figure(value.text)):
        amount = Decimal(found)
        unit, units = next((sign for sign in UNITS if sign in value.text), ""), known.figures.get(amount)
        if unit and units and units.isdisjoint((unit, "")) and amount not in worked_out:
            return Reason("not_in_case", True, f"{said} is in the case only with {' or '.join(sorted(units))}.")
        if amount in known.figures or amount in worked_out or amount * 100 in known.figures or not amount:
            return None
        if amount == amount.to_integral() and (close := nearest(known.figures, amount)):
            return Reason("rounded", True, f"{said} is not exact: the case has {close}.")
    elif not _is_unknown(known, value):
        return None
    return Reason("not_in_case", True, f"{said} is found nowhere in the case.")


def _is_unknown(known: Known, value: Value) -> bool:
    if value.type in ("id", "email"):
        ending = "ending" in value.label.lower() and any(word.endswith(value.text) for word in known.words)
        return len(value.text) > 3 and not (known.issues_of(value.text) or ending)
    if value.type == "phone":
        return not known.has_digits(value.text)
    if value.type == "address":
        return not known.issues_of(" ".join(value.text.split(",")[0].split()[:2]))
    return value.type == "date" and _is_unknown_date(known, value.text)


def _day_of(text: str) -> tuple[int, int] | None:
    """The month and the day. Only a day with its month's name, or an ISO date, can be told in other spellings."""
    if iso := re.match(r"\d{4}-(\d\d)-(\d\d)", text):
        month, day = int(iso[1]), int(iso[2])
    else:
        month = next((number for number, name in enumerate(_MONTHS, 1) if name in text.lower()), 0)
        day = next((int(digits) for digits in DIGITS.findall(text) if len(digits) < 3), 0)
    return (month, day) if 0 < month <= 12 and day else None


def _is_unknown_date(known: Known, text: str) -> bool:
    if not (found := _day_of(text)):
        return False
    month, day = found
    name, ordinal = _MONTHS[month - 1], rf"0?{day}(?:st|nd|rd|th)?"
    spellings = re.compile(rf"{ordinal}(?:of)?{name}|{name}[a-z]{{0,6}}{ordinal}|{month:02}{day:02}|{day:02}{month:02}")
    return not any(spellings.search(known_text) for known_text in known.texts)
