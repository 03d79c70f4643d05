"""What a tool call and its result put on record: the action and how it ended, and the result's fields as facts."""

from collections.abc import Iterator
from itertools import chain, islice

from casefacts.extract import actions, decisions
from casefacts.extract.exchange import Exchange, issue_in, names_issue
from casefacts.extract.quoting import before_any_quotation
from casefacts.extract.reading import read
from casefacts.extract.rows import BLANK, Field, Row, Table
from casefacts.extract.scene import Scene
from casefacts.language.words import terms_of
from casefacts.markers import NOT_ALLOWED
from casefacts.records import readings
from casefacts.records.record import Record, Source
from casefacts.wire.message import Result

# Further fields stay reachable as rows of the packet and through recall.
MOST_FIELDS = 40


def note_call(scene: Scene, exchange: Exchange) -> None:
    """An action is `unknown` from the moment that it is called until its result says more."""
    if not exchange.reads:
        _record_call(scene, exchange, "unknown", "call")


def note_result(scene: Scene, exchange: Exchange, result: Result, table: Table, mapped: bool) -> None:
    """`mapped` means that a profile has said what this tool's results decide."""
    if exchange.record:
        scene.move(exchange.record, "stated" if exchange.outcome == "read" else exchange.outcome, exchange.evidence())
    elif exchange.outcome != "done":
        _record_call(scene, exchange, exchange.outcome, "lookup")
    if NOT_ALLOWED not in result.text[:200]:  # a call that was turned away says nothing of the one that is running
        _settle_reservation(scene, exchange)
    decided = mapped or decisions.note_decision(scene, exchange, result, table)
    if exchange.outcome == "failed":
        actions.keep_request_open(scene, exchange)
        for record in _earlier_fields(scene, exchange).values():  # never the old value as if it still held
            scene.move(record, "unconfirmed", exchange.evidence())
    elif exchange.outcome != "unknown":
        _note_fields(scene, exchange, table)
        _weigh_guesses(scene, exchange)
        if exchange.record:
            actions.weigh_action(scene, exchange, table, certain=exchange.outcome == "done" and not decided)


def _record_call(scene: Scene, exchange: Exchange, status: str, kind: str) -> None:
    source, issue = Source(exchange.call_event, call=exchange.call.id), scene.fold.as_known(exchange.issue)
    name = exchange.call.name
    exchange.record = scene.add("task", status, kind, exchange.signature, "tool", source, key=name, issue=issue)


def _settle_reservation(scene: Scene, exchange: Exchange) -> None:
    """A result ends the reservation for its call. One that timed out, or is unclear, leaves the outcome unknown."""
    status = {"done": "done", "failed": "failed"}.get("" if exchange.timed_out else exchange.outcome)
    given = sorted(part for item in exchange.arguments for part in item.text.split(" & "))
    for record in scene.fold.recent("application", "reservation") if status else ():
        reserved = sorted(part for text in (record.arguments or {}).values() for part in text.split(" & "))
        matches = len(given) == len(reserved) and all(map(readings.same, given, reserved))
        if status and record.status == "unknown" and record.action == exchange.call.name and matches:
            scene.overrule(record, status, exchange.evidence())
            return


def _earlier_fields(scene: Scene, exchange: Exchange) -> dict[str | None, Record]:
    return {
        record.key: record
        for before in (() if exchange.acts else exchange.earlier)
        for record in scene.fold.of_event.get(before.result_event, ())
        if record.source.call == before.call.id and record.type == "field" and not record.declared
    }


def _note_fields(scene: Scene, exchange: Exchange, table: Table) -> None:
    """A newer reading of the same thing replaces the older one, field by field."""
    earlier = _earlier_fields(scene, exchange)
    issues: dict[Row | None, str | None] = {None: scene.fold.as_known(exchange.issue)}
    for row, item in islice(_facts_in(exchange, table), MOST_FIELDS):
        if row not in issues:
            issues[row] = scene.fold.as_known(issue_in(row.fields)) or issues.get(row.parent, issues[None])
        key = (item.path or item.key).removeprefix("$.")
        old, source = earlier.get(key), exchange.evidence(item)
        if old and old.value == item.text and old.status not in ("superseded", "unconfirmed"):
            continue
        replaces = None if row.listed else old  # the rows of a list may have moved
        if old:
            scene.move(old, "superseded" if replaces else "stated", source)
        scene.add("fact", "current", "field", item.text, "tool", source, key=key, issue=issues[row], replaces=replaces)


def _facts_in(exchange: Exchange, table: Table) -> Iterator[tuple[Row, Field]]:
    given = {item.text for item in exchange.arguments}  # an echo of the question is no news
    fields = ((row, item) for row in table.rows for item in row.fields if not item.is_prose and item.text not in BLANK)
    return (pair for pair in chain(_opening_values(table), fields) if pair[1].text not in given or names_issue(pair[1]))


def _opening_values(table: Table) -> Iterator[tuple[Row, Field]]:
    """In plain text, the first sentence is the tool's own voice. What follows may be anyone's."""
    top = table.rows[0]
    if table.structured or not top.fields or top.fields[0].key:
        return
    line = top.fields[0]
    for sentence in read(before_any_quotation(line.text)).own[:1]:
        for value in () if sentence.cues & {"commands", "approval"} else sentence.values:
            if value.type not in ("name", "text", "number"):
                yield top, Field(value.label or value.type, value.text, start=(line.start or 0) + value.start)


def _weigh_guesses(scene: Scene, exchange: Exchange) -> None:
    """A lookup made straight after a guess has probably settled it, one way or the other."""
    for guess in (*scene.near("agent", ("guess",), 1), *scene.near("customer", ("guess",), 1)):
        found = (terms_of(f"{record.key} {record.value}") for record in scene.records if record.type == "field")
        if guess.status == "unconfirmed" and any(terms_of(guess.value).keys() & terms for terms in found):
            scene.move(guess, "stated", exchange.evidence())
