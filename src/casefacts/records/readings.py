"""One declared fact, as its several sources have read it.

A newer reading from the same source is an update. Readings from different sources that differ are a conflict, and stay
one until they agree or the application resolves it.
"""

import re
from decimal import Decimal

from casefacts.language.words import fold as folded
from casefacts.records.fold import Fold
from casefacts.records.record import Record

_PLAIN_NUMBER = re.compile(r"([$€£¥₹]?) ?(-?(?:0|[1-9]\d{0,2}(?:,\d{3}){1,5}|[1-9]\d{0,14})(?:\.\d{1,6})?)")


def origin_of(record: Record) -> str:
    return record.origin or record.by


def live(fold: Fold, key: str, issue: str | None) -> list[Record]:
    """Each source's newest reading, and the customer's own word where it contradicts one."""
    declared = [record for record in fold.readings.get((key, issue), ()) if record.status != "superseded"]
    said = (other for record in fold.readings.get((key, issue), ()) for other in fold.later.get(record.id, ()))
    return declared + [record for record in said if record.status == "disputed"]


def last_from(fold: Fold, key: str, issue: str | None, origin: str | None) -> Record | None:
    return next((record for record in live(fold, key, issue) if origin_of(record) == (origin or "application")), None)


def reconcile(fold: Fold, key: str, issue: str | None) -> list[tuple[Record, str]]:
    """The readings whose status must change, each with its new one."""
    sides = [record for record in live(fold, key, issue) if record.status != "unconfirmed"]
    if not any(record.declared for record in sides):  # a failed lookup does not settle the customer's objection
        return []
    standing = "current" if all(same(record.value, sides[0].value) for record in sides) else "disputed"
    return [(record, standing) for record in sides if record.status != standing]


def same(one: str, other: str) -> bool:
    """Equal but for letter case, a leading # or the spelling of a plain number: $249.50 and 249.5, but not €249.50."""
    numbers = [_PLAIN_NUMBER.fullmatch(text.strip()) for text in (one, other)]
    if numbers[0] and numbers[1]:
        signs = {number[1] for number in numbers if number and number[1]}
        return len(signs) < 2 and Decimal(numbers[0][2].replace(",", "")) == Decimal(numbers[1][2].replace(",", ""))
    return folded(one).strip("# ") == folded(other).strip("# ")
