"""Which rows of a tool's result the dialogue points at: by an id, a name, a price, a day or a rank."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import pow

from casefacts.extract.exchange import Exchange
from casefacts.extract.reading import Reading
from casefacts.extract.rows import BLANK, Field, Row, Table
from casefacts.extract.values import MONEY_WORDS, figure
from casefacts.language.words import name_parts, term_of, terms, terms_of
from casefacts.packet import fields, weights

NUMERIC = re.compile(r"[$€£]?-?\d[\d,]{0,20}(?:\.\d{1,6})?")
MOMENT = re.compile(r"(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d))?")
_CLOCK = re.compile(r"(\d?\d):(\d\d)(?::\d\d)?")
_DAY = re.compile(r"(?<![\d:])(\d\d?)(?![\d:])")
_OFFERED = frozenset({"available", "stock", "active", "enabled", "eligible", "bookable"})
_OVER = frozenset(
    {
        "expired",
        "cancelled",
        "canceled",
        "unavailable",
        "sold out",
        "sold_out",
        "out_of_stock",
        "closed",
        "inactive",
        "failed",
        "refunded",
        "void",
    }
)
_TOO_COMMON = 60


@dataclass(slots=True)
class Pointing:
    by_field: dict[int, float]  # by the id() of a field
    by_row: dict[Row, float]


class Result:
    """The rows of a result, indexed by the terms that could name them. It lasts from one rebuild to the next."""

    def __init__(self, exchange: Exchange, table: Table) -> None:
        self.exchange, self.table = exchange, table
        self.listed = sum(row.listed for row in table.rows)
        self.numbers = {row: number for number, row in enumerate(table.rows)}
        self.siblings = Counter((row.parent, row.name) for row in table.rows)
        self.index: dict[str, list[tuple[Row, Field, float]]] = defaultdict(list)
        known: dict[tuple[str, str], dict[str, float]] = {}
        for row in table.rows:
            for item in row.fields:
                if (item.key, item.text) not in known:
                    known[item.key, item.text] = _signs(item)
                for term, share in known[item.key, item.text].items():
                    self.index[term].append((row, item, share))
            for term in terms(list(name_parts(row.name))) if row.fields and not row.listed else ():
                self.index[term].append((row, row.fields[0], weights.BY_WORDS))  # "my address" points at an address
        for words, row, item in extremes(table):
            for term in terms_of(words):
                self.index[term].append((row, item, weights.BY_RANK))

    def pointing(self, heat: Mapping[str, float]) -> Pointing:
        """A term that many rows share singles out none of them."""
        found = Pointing(defaultdict(float), defaultdict(float))
        for term in sorted(self.index.keys() & heat.keys()):
            places = self.index[term]
            for row, item, share in places if len(places) <= _TOO_COMMON else ():
                strength = heat[term] * share / len(places) ** weights.SHARED_TERM
                found.by_field[id(item)] += strength
                found.by_row[row] += strength
        return found

    def likelihoods(self, pointing: Pointing, freshness: float) -> "Likelihoods":
        return Likelihoods(self, pointing, freshness)


class Likelihoods:
    """For each row, from 0 to about 1, how likely it is that the agent will need it."""

    def __init__(self, result: Result, pointing: Pointing, freshness: float) -> None:
        self.result, self.strength, self.freshness = result, pointing.by_row, freshness
        self.strongest: dict[object, float] = defaultdict(float)
        for row, strength in self.strength.items():
            for group in (row.name, (row.parent, row.name)):
                self.strongest[group] = max(self.strongest[group], strength)

    def of(self, row: Row) -> float:
        strength = self.strength.get(row, 0.0)
        sure = strength / (strength + weights.HALF_SURE)
        if not row.listed:
            return self.freshness * weights.TOP_FIELD if row.parent is None else weights.PART * (self.freshness + sure)
        above = self.of(row.parent) if row.parent and row.parent.listed else None
        unnamed = weights.ROW_UNNAMED * (self.freshness if above is None else above)
        unnamed /= pow(self.result.siblings[row.parent, row.name], 0.8)
        if not strength:
            return unnamed
        named = weights.ROW_NAMED * sure * pow(strength / self.strongest[row.name], weights.ROW_FOCUS)
        if above is None:
            return unnamed + named * (weights.STALE_ROW + self.freshness)
        # "The family room" is in every hotel's list, and is the one that matters in the hotel that was chosen.
        return unnamed + max(named / 2, above * pow(strength / self.strongest[row.parent, row.name], weights.ROW_FOCUS))


def rules_out(item: Field) -> bool:
    """Whether a field says that its row cannot be had: `available=false`, `status=expired`."""
    if item.text == "false":
        return not _OFFERED.isdisjoint(name_parts(item.key))
    return item.text.lower() in _OVER


def extremes(table: Table) -> Iterator[tuple[str, Row, Field]]:
    """The cheapest, dearest, earliest and latest row of each list, with the words that would ask for it."""
    columns: dict[tuple[str, str], list[tuple[Row, Field]]] = defaultdict(list)
    for row in table.rows:
        if row.listed and not any(map(rules_out, row.fields)):
            for item in row.fields:
                if item.text[:1].isdigit() or item.text[:1] in ("$", "€", "£"):
                    columns[row.name, item.key].append((row, item))
    for (_, key), cells in columns.items():
        if len(cells) < 2:
            continue
        if all(MOMENT.match(item.text) for _, item in cells):
            ordered, words = (
                sorted(cells, key=lambda cell: cell[1].text),
                ("earliest oldest soonest", "latest newest recent"),
            )
        elif not MONEY_WORDS.isdisjoint(name_parts(key)) and all(NUMERIC.fullmatch(item.text) for _, item in cells):
            ordered = sorted(cells, key=lambda cell: Decimal(cell[1].text.lstrip("$€£").replace(",", "")))
            words = ("cheapest cheaper lowest smallest", "expensive dearest priciest highest largest")
        else:
            continue
        yield from ((words[0], *ordered[0]), (words[1], *ordered[-1]))


def mentions(reading: Reading) -> dict[str, float]:
    """A message's terms, with the spellings under which its values would stand in a tool's result."""
    found: dict[str, float] = {}
    for sentence in reading.sentences:
        found.update(sentence.terms)
        for value in sentence.values:
            found[value.term] = found[value.sense] = 1.0
            if value.type in ("amount", "number", "quantity", "id"):
                found["#" + figure(value.text)] = 1.0
            elif value.type == "date" and (day := _DAY.search(value.text)):
                found[f"day {int(day[1])}"] = 1.0
            if value.type in ("amount", "time", "date"):  # the 30 of "$12.30" names nothing
                for part in value.text.replace(".", " ").replace(":", " ").split():
                    if part[-1].isdigit():
                        found.pop(part.lstrip("$€£"), None)
    return found


def _signs(item: Field) -> dict[str, float]:
    """The terms by which speech might refer to a field, and how surely each does."""
    text = item.text
    if text in BLANK or text in ("true", "false"):
        return {}
    if item.is_id and len(text) > 5 and "*" not in text:
        return {term_of(text): weights.BY_ID}
    if NUMERIC.fullmatch(text):
        number = figure(text)
        return {"#" + number: weights.BY_NUMBER if len(number) > 3 else weights.BY_NUMBER / 4}
    moment = MOMENT.match(text)
    clock = _CLOCK.fullmatch((moment[3] or "") if moment else text)
    if moment or clock:
        day = {"=" + moment[1]: 1.5, f"day {int(moment[2])}": 1.0} if moment else {}
        return {**day, f"={int(clock[1])}:{clock[2]}": 1.5} if clock else day
    words = terms_of(text[: fields.LONGEST].replace("_", " "))
    scale = weights.BY_WORDS / max(1, len(words)) ** 0.6
    signs = {term: scale * (0.7 + 0.3 * weight) for term, weight in words.items()}
    return signs if item.is_prose else {**signs, term_of(text): 0.5}
