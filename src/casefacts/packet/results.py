"""Notes for a tool call and its result: a heading, then the rows that the dialogue points at, each with its own ids."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from heapq import nlargest

from casefacts.extract import outcomes
from casefacts.extract.rows import Field, Row, Table
from casefacts.extract.tools import Exchange
from casefacts.extract.values import figure
from casefacts.language.words import term_of
from casefacts.language.words import name_parts, terms, terms_of
from casefacts.packet.notes import Note, Tier, clean, merge
from casefacts.packet import weights
from casefacts.records.record import Record

_OUTCOMES = {
    "done": ("done: ", Tier.SETTLED, 10.0),
    "unknown": ("outcome unknown, no result came: ", Tier.SETTLED, 10.0),
    "failed": ("failed: ", Tier.OTHER, 7.0),
    "stated": ("called: ", Tier.SETTLED, 10.0),
}
_DECISIONS = {"approved": "approved: ", "revoked": "approval since revoked: ", "refused": "approval refused: "}
_PLAIN = re.compile(r"""[^\s,;="][^,;="\n]{0,78}""")
_NUMERIC = re.compile(r"[$€£]?-?\d[\d,]{0,20}(?:\.\d{1,6})?")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]0?(\d?\d:\d\d))?")
_EMPTY = frozenset({"", "null", "[]"})
_LONGEST_FIELD = 300
_COMMON_IN_RESULT = 60


class Result:
    """What does not change from one rebuild to the next: the rows of a result, indexed by their terms."""

    def __init__(self, exchange: Exchange, table: Table) -> None:
        self.exchange = exchange
        self.table = table
        self.given = {item.text for item in exchange.arguments}
        self.listed = sum(row.listed for row in table.rows)
        self.numbers = {row: number for number, row in enumerate(table.rows)}
        self.index: dict[str, list[tuple[Row, Field, float]]] = defaultdict(list)
        shares: dict[str, dict[str, float]] = {}
        for row in table.rows:
            for item in row.fields:
                if item.text not in shares:
                    shares[item.text] = _signs(item)
                for term, share in shares[item.text].items():
                    self.index[term].append((row, item, share))

    def pointed_at(self, heat: Mapping[str, float]) -> dict[Row, dict[int, float]]:
        """For each row that the dialogue mentions, how strongly it does so through each field."""
        hits: dict[Row, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for term in sorted(self.index.keys() & heat.keys()):
            places = self.index[term]
            if len(places) <= _COMMON_IN_RESULT:
                for row, item, share in places:
                    hits[row][id(item)] += heat[term] * share / len(places) ** 0.8
        return hits


def _signs(item: Field) -> dict[str, float]:
    """The terms by which speech might refer to a field, and how surely each singles it out."""
    text = item.text
    if text in _EMPTY or text in ("true", "false"):
        return {}
    if item.is_id and len(text) > 5:
        return {term_of(text): 3.0}
    if _NUMERIC.fullmatch(text):
        number = figure(text)
        return {"#" + number: 2.0 if len(number) > 3 else 0.3}
    if moment := _MOMENT.match(text):
        day = int(moment[1][-2:])
        return {"=" + moment[1]: 1.5, f"day {day}": 0.8, **({"clock " + moment[2]: 1.5} if moment[2] else {})}
    words = terms_of(text[:_LONGEST_FIELD].replace("_", " "))
    scale = (1.5 if len(words) < 4 else 3 / len(words) ** 0.5) / max(1, len(words)) ** 0.5 if words else 0
    signs = {term: scale * (1.5 if term[0].isdigit() else 0.4 + 0.6 * weight) for term, weight in words.items()}
    return signs if item.is_prose else {**signs, term_of(text): 1.0}


def heading(exchange: Exchange, decision: Record | None, issue: str | None) -> Note:
    """The call, with its standing if it is an action or a decision."""
    record = exchange.record
    place = (exchange.result_event or exchange.call_event, 0)
    arguments = [item for item in exchange.arguments if item.text not in _EMPTY]
    note = Note(place, "", issue=issue)
    for item in arguments:
        merge(note.terms, _worth(item), 0.5)
    if record is None and decision is None:
        short = len(arguments) == 1 or (len(arguments) == 2 and any(item.is_id for item in arguments))
        listed = ", ".join(_value(item) for item in arguments) if short else join(arguments[:8])
        note.text = f"{clean(exchange.call.name)}({listed})"
        return note
    label, note.tier, note.bonus = _OUTCOMES[record.status if record else "done"]
    if record and record.type == "lookup":
        note.tier, note.bonus = Tier.OTHER, 3.0
    if decision:
        label, note.tier, note.bonus = _DECISIONS.get(decision.status, "approval, standing unclear: "), Tier.BINDING, 16.0
    note.text = f"{label}{clean(exchange.call.name)}({join(arguments[:16])}{', …' if len(arguments) > 16 else ''})"
    note.record, note.restates = (decision or record).id if decision or record else None, True  # type: ignore[union-attr]
    return note


def row_notes(result: Result, top: Note, heat: Mapping[str, float], freshness: float, most: int) -> list[Note]:
    """Notes for the `most` rows that matter most. `freshness` is how recent the result, or talk of its subject, is."""
    table = result.table
    hits = result.pointed_at(heat)
    strength = {row: sum(fields.values()) for row, fields in hits.items()}
    best = nlargest(most, (row for row in strength if row.listed), key=strength.__getitem__)
    rows = dict.fromkeys([*(row for row in table.rows[:40] if not row.listed), *best])
    rows |= dict.fromkeys(table.rows[: max(0, most - len(best)) + 1])
    top.rows = result.listed
    writer = _Writer(result, top, hits, strength, heat, freshness)
    for row in rows:
        writer.row(row)
    return writer.notes


class _Writer:
    def __init__(
        self,
        result: Result,
        top: Note,
        hits: dict[Row, dict[int, float]],
        strength: dict[Row, float],
        heat: Mapping[str, float],
        freshness: float,
    ) -> None:
        self.result, self.top, self.hits, self.strength, self.heat, self.freshness = result, top, hits, strength, heat, freshness
        self.notes: list[Note] = []
        self.heads: dict[Row, Note] = {}
        self.passed = {item.key for term in result.index.keys() & heat.keys() if "passed" + term in heat for _, item, _ in result.index[term][:4]}
        self.strongest: dict[str, float] = defaultdict(float)
        self.siblings: dict[str, int] = defaultdict(int)
        for row in result.table.rows:
            self.siblings[row.name] += 1
        for row, value in strength.items():
            self.strongest[row.name] = max(self.strongest[row.name], value)

    def row(self, row: Row) -> Note:
        if row in self.heads:
            return self.heads[row]
        fields = [item for item in row.fields if item.text not in _EMPTY or row.parent is None and item.text == "[]"]
        if row.parent is None:
            fields = [item for item in fields if item.text not in self.result.given]
            self.heads[row] = self.top
            self._top(row, fields)
        elif not fields:  # a mere envelope
            self.heads[row] = self.row(row.parent)
        else:
            self._member(row, self.row(row.parent), fields)
        return self.heads[row]

    def _top(self, row: Row, fields: list[Field]) -> None:
        """What an action came to is part of its line; a lookup's fields each earn their own place."""
        top, weight = self.top, self._weight(row)
        if top.record:
            telling = [item for item in fields if outcomes.is_status(item) or len(fields) <= 4 or top.text.startswith(("failed", "approv"))]
            if telling := [item for item in telling if not item.is_prose or len(fields) <= 3 or not top.text.startswith("done")][:6]:
                top.text += f" → {join(telling)}"
                for item in telling:
                    merge(top.terms, _worth(item), 0.5)
                fields = [item for item in fields if not any(item is told for told in telling)]
        for number, item in enumerate(fields[:80]):
            self._field(top, number, [item], weight, row)

    def _member(self, row: Row, parent: Note, fields: list[Field]) -> None:
        weight, hits = self._weight(row), self.hits.get(row, {})
        ids = sorted((item for item in fields if item.is_id and (len(item.text) > 5 or row.listed)), key=lambda item: self._ownership(row, item))
        names = [item for item in fields if item.is_name][:1]
        mentioned = sorted((item for item in fields if not item.is_id and id(item) in hits), key=lambda item: -hits[id(item)])
        first = ids[:1] + names + [item for item in mentioned if not any(item is name for name in names)][: 1 if names else 2]
        if not ids or len(fields) <= 3:
            first = fields[:8]
        chosen = {id(item) for item in first}
        name = f"{clean(row.name)}: " if row.name and (len(first) > 1 or first[0].key != row.name) else ""
        head = Note((self.top.place[0], self.result.numbers[row]), name + join([item for item in fields if id(item) in chosen]))
        head.parent, head.rows, head.joint = parent, int(row.listed), None
        for item in first:
            merge(head.terms, _worth(item, hits.get(id(item), 0)), weight * self._demand(item))
        head.bonus = 0.3 * weight
        self.heads[row] = head
        self.notes.append(head)
        rest = [item for item in fields if id(item) not in chosen]
        for number, item in enumerate(item for item in rest[:40] if item.is_id or item.is_prose):
            self._field(head, number, [item], weight * weights.OTHER_ID, row)
        plain = [item for item in rest if not item.is_id and not item.is_prose][:48]
        for start in range(0, len(plain), 8):
            self._field(head, 100 + start, plain[start : start + 8], weight, row)

    def _field(self, line: Note, number: int, items: list[Field], weight: float, row: Row) -> None:
        joint = ", " if line is not self.top or " → " in line.text else " → "
        note = Note((line.place[0], number), join(items), parent=line, joint=joint)
        for item in items:
            key_heat = max((self.heat.get(term, 0) for term in terms(list(name_parts(item.key)))), default=0)
            own = _worth(item, self.hits.get(row, {}).get(id(item), 0))
            named = min(1.0, self.hits.get(row, {}).get(id(item), 0)) * weights.ROW_NAMED * 2 if item.is_id else 0
            merge(note.terms, own, weight * (self._demand(item) + weights.KEY_NAMED * key_heat * item.is_id) + named)
            note.bonus += weight * (1.5 if outcomes.is_status(item) else 0.1 if item.is_prose else weights.FIELD * (1 + 2 * key_heat))
        self.notes.append(note)

    def _demand(self, item: Field) -> float:
        """An id of a sort that the agent has passed to a tool is likely to be passed again."""
        return weights.IN_DEMAND if item.is_id and (item.key in self.passed or "key " + item.key in self.heat) else 1.0

    def _weight(self, row: Row) -> float:
        """From 0 to about 1.5: how likely it is that the agent will need this row."""
        strength = self.strength.get(row, 0.0)
        if not row.listed:
            return self.freshness * (weights.TOP_FIELD if row.parent is None else weights.PART) + weights.ROW_NAMED / 2 * min(strength, 2) * (row.parent is not None)
        among = (strength / self.strongest[row.name]) ** weights.ROW_FOCUS if strength else 0.0
        above = self._weight(row.parent) if row.parent and row.parent.listed else self.freshness
        return weights.ROW_UNNAMED * above / self.siblings[row.name] ** 0.8 + weights.ROW_NAMED * among * min(strength, 3)

    def _ownership(self, row: Row, item: Field) -> tuple[bool, bool]:
        """A row's own id is the one that no other row has, and that is named for its list or simply `id`."""
        named = item.key in ("id", "key") or not terms_of(row.name.replace("_", " ")).keys().isdisjoint(terms(list(name_parts(item.key))))
        return len(self.result.index.get(term_of(item.text), ())) > 2, not named


def _worth(item: Field, mentioned: float = 0.0) -> dict[str, float]:
    text = item.text
    if text in _EMPTY or text in ("true", "false"):
        return {}
    if item.is_id:
        return {term_of(text): weights.ID * (1 if len(text) > 5 else 0.3)}
    if item.is_prose:
        words = terms_of(text[:_LONGEST_FIELD])
        ids = {term_of(word): 4.0 for word in re.findall(r"[\w#-]*\d[\w-]*", text[:_LONGEST_FIELD]) if len(word) > 4}
        return merge(ids if not item.key else {}, words, (0.6 if not item.key else 0.2) / max(1, len(words) / 4) ** 0.5)
    return {term_of(text): (2.0 if any(map(str.isdigit, text)) else 1.0) + min(mentioned, 1.0)}


def join(items: list[Field]) -> str:
    parts, last = [], None
    for item in items:
        key = f"{item.group}.{item.key}" if item.group and len(item.key) < 3 or item.key in ("id", "name", "amount", "status", "value") and item.group else item.key
        if key == last and item.path and item.path.endswith("]"):
            parts[-1] += f" & {_value(item)}"
        elif not key or (key == "value" and item.path in ("$", None) or key == "value" and (item.path or "").endswith("]")):
            parts.append(_value(item))
        else:
            parts.append(f"{clean(key[:60])}{' (free text)' if item.is_prose and ' ' in item.text and key not in ('error', 'reason', 'message') else ''}={_value(item)}")
        last = key
    return ", ".join(parts)


def _value(item: Field) -> str:
    text = item.text
    if len(text) > _LONGEST_FIELD:
        text = text[:_LONGEST_FIELD].rpartition(" ")[0] + " […]"
    text = clean(text)
    return text if _PLAIN.fullmatch(text) and (not item.is_prose or " " not in text) else json.dumps(text, ensure_ascii=False) if '"' in text and item.key else f'"{text}"'


def ordering(texts: list[str]) -> list[str]:
    """A column's values from least to greatest, if they are all numbers or all dates."""
    if all(map(_MOMENT.match, texts)):
        return sorted(texts)
    if all(map(_NUMERIC.fullmatch, texts)):
        return sorted(texts, key=lambda text: Decimal(text.lstrip("$€£").replace(",", "")))
    return []
