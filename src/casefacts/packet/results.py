"""Notes for a tool call and its result: a heading, then the rows that matter, each with its own ids and values."""

import re
from collections.abc import Mapping
from heapq import nlargest

from casefacts.extract import outcomes
from casefacts.extract.exchange import Exchange
from casefacts.extract.rows import BLANK, Field, Row
from casefacts.language.words import name_parts, term_of, terms, terms_of
from casefacts.packet import fields, weights
from casefacts.packet.notes import Note, Tier, clean, merge
from casefacts.packet.pointing import Likelihoods, Pointing, Result, rules_out
from casefacts.records.record import Record

_OUTCOMES = {
    "done": ("done: ", Tier.SETTLED, 10.0),
    "unknown": ("outcome unknown, no result came: ", Tier.SETTLED, 10.0),
    "failed": ("failed: ", Tier.OTHER, 7.0),
    "stated": ("called: ", Tier.SETTLED, 10.0),
}
_DECISIONS = {"approved": "approved: ", "revoked": "approval since revoked: ", "refused": "approval refused: "}
_ID_IN_TEXT = re.compile(r"[\w#-]{0,40}\d[\w-]{0,40}")
_SHORT_ARGUMENTS = 40  # characters
_MOST_ARGUMENTS = 16
_FIELDS_AT_ONCE = 8


def heading(exchange: Exchange, decision: Record | None, issue: str | None) -> Note:
    """The call, with its standing if it is an action or a decision."""
    record, name = None if exchange.outcome == "read" else exchange.record, clean(exchange.call.name)
    note = Note((exchange.result_event or exchange.call_event, 0), "", issue=issue)
    arguments = _shown_arguments(exchange, bool(record or decision))
    for item in arguments:
        merge(note.terms, _worth(item), weights.ARGUMENT)
    more = "…" * (len(arguments) < sum(item.text not in BLANK for item in exchange.arguments))
    standing = decision or record
    if standing is None:
        listed = fields.value(arguments[0]) if len(arguments) == 1 else fields.join(arguments)
        note.text = f"{name}({', '.join(filter(None, (listed, more)))})"
        return note
    label, note.tier, note.bonus = _OUTCOMES.get(record.status if record else "done", _OUTCOMES["stated"])
    if exchange.unsettled and exchange.acts:
        label, note.tier, note.bonus = "timed out, not confirmed, may have taken effect: ", Tier.SETTLED, 10.0
    if decision:
        label, note.tier, note.bonus = (
            _DECISIONS.get(decision.status, "approval, standing unclear: "),
            Tier.BINDING,
            16.0,
        )
    elif standing.type == "lookup":
        label, note.tier, note.bonus = "cannot confirm, lookup failed: ", Tier.OTHER, weights.FAILED_LOOKUP
        note.bonus += 8 * bool(exchange.earlier)  # it has taken the place of a reading
    note.text = f"{label}{name}({', '.join(filter(None, (fields.join(arguments), more)))})"
    note.record, note.restates = standing.id, standing.type != "lookup"
    return note


def _shown_arguments(exchange: Exchange, in_full: bool) -> list[Field]:
    """An action is its arguments. A lookup needs only enough of them to say what its rows belong to."""
    arguments = [item for item in exchange.arguments if item.text not in BLANK]
    if in_full:
        return arguments[:_MOST_ARGUMENTS]
    room, shown = _SHORT_ARGUMENTS, []
    for item in arguments:
        if item.text == exchange.issue or len(item.text) <= min(room, 24):
            shown.append(item)
            room -= len(item.text) + len(item.key)
    return shown


class Rows:
    """The notes for one result, for the dialogue as it stands."""

    def __init__(
        self, result: Result, top: Note, heat: Mapping[str, float], pointing: Pointing, likely: Likelihoods
    ) -> None:
        self.result, self.top, self.heat, self.named, self.likely = result, top, heat, pointing.by_field, likely
        self.notes: list[Note] = []
        self._heads: dict[Row, Note] = {}
        # The sort of id that the agent's newest call took from this result.
        taken = (
            item
            for term in result.index.keys() & heat.keys()
            if "last" + term in heat
            for _, item, _ in result.index[term][:1]
        )
        self._working = {
            item.key
            for item in taken
            if item.is_id and item.text not in {given.text for given in result.exchange.arguments}
        }

    def write(self, most: int) -> list[Note]:
        rows = self.result.table.rows
        self.top.rows = self.result.listed
        self._root(rows[0])
        likeliest = nlargest(most, dict.fromkeys([*rows[1 : most + 1], *self.likely.strength]), key=self.likely.of)
        for row in [*(row for row in rows[1:40] if not row.listed), *likeliest]:
            self._head(row)
        return self.notes

    def _root(self, row: Row) -> None:
        """What an action came to is part of its line. Every other field earns its own place."""
        top, exchange = self.top, self.result.exchange
        self._heads[row] = top
        shown = _shown_arguments(exchange, top.record is not None)
        said = {item.text for item in shown}
        own = [item for item in row.fields if item.text not in ("", "null") and item.text not in said]
        if top.record:
            explains = exchange.outcome != "done" or top.tier == Tier.BINDING
            brief = [
                item
                for item in own
                if len(own) <= 4 and ((len(item.text) <= 80 and not item.key) or len(item.text) <= 40)
            ]
            telling = [item for item in own if explains or outcomes.is_status(item) or item in brief][:6]
            top.text += f" → {fields.join(telling)}" if telling else ""
            for item in telling:
                merge(top.terms, _worth(item), 0.5)
            said |= {item.text for item in telling}
        said_too = {item.text for item in own}
        own += [item for item in exchange.arguments if item.is_id and item.text not in said_too]
        weight = self.likely.of(row)
        own = [item for item in own if item.text not in said and (item.text != "[]" or len(own) <= 3)]
        crowd = max(1.0, len(own) / 8)
        for number, item in enumerate(own[:80]):
            self._add_fields(top, number, [item], weight / crowd)

    def _head(self, row: Row) -> Note:
        """A row's line begins with its own id and what tells it from its neighbors."""
        if row in self._heads:
            return self._heads[row]
        above = row.parent
        while above and above.parent and not above.listed:
            above = above.parent
        parent = self._head(above) if above else self.top
        own = [item for item in row.fields if item.text not in BLANK]
        if not own:
            return parent
        weight = self.likely.of(row)
        ids = sorted(
            (item for item in own if item.is_id and (row.listed or len(item.text) > 5)),
            key=lambda item: (item.key not in self._working, self._foreign(row, item)),
        )
        plain = sorted(
            (item for item in own if not item.is_id), key=lambda item: -self.named.get(id(item), 0) - item.is_name
        )
        telling = [item for item in plain if id(item) in self.named or item.is_name][:2] or plain[:1]
        telling += [item for item in plain if rules_out(item)][:2]  # a row is never shown without its catch
        first = {id(item) for item in (ids[:1] + telling if ids else own[:_FIELDS_AT_ONCE])}
        shown = [item for item in own if id(item) in first]
        name = f"{clean(row.name)}: " if row.name and shown[0].key != row.name else ""
        head = Note(
            (self.top.place[0], self.result.numbers[row]),
            name + fields.join(shown),
            parent=parent,
            rows=int(row.listed),
        )
        head.bonus = weights.FIELD * weight
        for item in shown:
            merge(head.terms, _worth(item), self._weight(item, weight))
        self._heads[row] = head
        self.notes.append(head)
        rest = [item for item in own if id(item) not in first]
        for number, item in enumerate(item for item in rest[:40] if item.is_id or item.is_prose):
            self._add_fields(head, number, [item], weight * weights.OTHER_ID)
        rest = [item for item in rest if not item.is_id and not item.is_prose][: 6 * _FIELDS_AT_ONCE]
        for start in range(0, len(rest), _FIELDS_AT_ONCE):
            self._add_fields(head, 100 + start, rest[start : start + _FIELDS_AT_ONCE], weight * weights.REST_OF_ROW)
        return head

    def _add_fields(self, line: Note, number: int, items: list[Field], weight: float) -> None:
        joint = " → " if line is self.top and " → " not in line.text else ", "
        note = Note((line.place[0], number), fields.join(items), parent=line, joint=joint)
        for item in items:
            key_terms = terms(list(name_parts(item.key)))
            key_named = (
                sum(self.heat.get(term, 0) * max(0.5, rarity) for term, rarity in key_terms.items())
                / max(1, len(key_terms)) ** 0.5
            )
            named = min(1.0, self.named.get(id(item), 0)) * weights.FIELD_NAMED
            merge(
                note.terms,
                _worth(item),
                self._weight(item, weight) + named + weights.KEY_NAMED * key_named * (weight + 0.1),
            )
            note.bonus += weight * (weights.STATUS if outcomes.is_status(item) else weights.FIELD * (1 + 2 * key_named))
        self.notes.append(note)

    def _weight(self, item: Field, of_row: float) -> float:
        """An agent that has just looked up one id from a list is likely to look up the others."""
        if item.is_id and "passed" + term_of(item.text) in self.heat:
            of_row += weights.PASSED * (0.3 + self.heat["passed" + term_of(item.text)])
        elif item.is_id and item.key in self._working:
            of_row += weights.NEXT_IN_LIST / max(1.0, self.result.listed / 8)
        return of_row

    def _foreign(self, row: Row, item: Field) -> tuple[bool, bool]:
        """A row's own id is the one that no other row has, and that is named for its list or is simply `id`."""
        named = item.key in ("id", "key") or not terms(list(name_parts(row.name))).keys().isdisjoint(
            terms(list(name_parts(item.key)))
        )
        return len(self.result.index.get(term_of(item.text), ())) > 2, not named


def _worth(item: Field) -> dict[str, float]:
    text = item.text
    if text in BLANK or text in ("true", "false"):
        return {}
    if item.is_id:  # a long id is no less needed for costing more
        return {
            term_of(text): weights.TOOL_ID * (max(1.0, len(text) / 12) ** weights.LONG_ID if len(text) > 5 else 0.3)
        }
    if not item.is_prose:
        return {term_of(text): weights.TOOL_VALUE * (2 if any(map(str.isdigit, text)) else 1)}
    words = terms_of(text[: fields.LONGEST])
    scale = (0.2 if item.key else 0.6) / max(1, len(words) / 4) ** 0.5
    ids = [word for word in _ID_IN_TEXT.findall(text[: fields.LONGEST]) if len(word) > 4 and not item.key]
    return merge({term_of(word): weights.TOOL_ID for word in ids[:3]}, words, scale)
