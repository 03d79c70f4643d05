"""Tool calls and their results: actions done or failed, fields as facts, and approvals given in a structured field."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from casefacts.extract import outcomes, rows, values
from casefacts.extract.holds import subject_of
from casefacts.extract.reading import read
from casefacts.extract.rows import Field, Row, Table
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import cues_of, stem_class, word_class
from casefacts.language.words import name_parts, terms, terms_of, tokens
from casefacts.records.record import Record, Source
from casefacts.wire.message import Call, Result

# Further fields stay reachable as rows of the packet and through recall.
MOST_FIELDS = 40
LONGEST_CALL = 600
_QUOTATION = re.compile(r"""(?:^|[ :])["'“‘<]""")
_RELAYS = word_class("relays")
_VERBS = stem_class("verb")
_DECISIONS = {
    **dict.fromkeys(("approved", "granted", "authorised", "authorized"), "approved"),
    **dict.fromkeys(("denied", "declined", "rejected", "refused"), "refused"),
    **dict.fromkeys(
        ("reversed", "revoked", "withdrawn", "overturned", "rescinded", "overruled", "retracted"), "revoked"
    ),
}
_DECIDING = frozenset({"approval", "approvals", "approver", "approved", "exception", "decision", "authorization", "authorisation", "waiver", "verdict", "supervisor", "signoff", "decide", "benefit", "manager", "goodwill", "authorise", "authorize", "offer", "remedy"})  # fmt: skip


@dataclass(slots=True)
class Exchange:
    """A call, read together with its result."""

    call: Call
    call_event: int
    arguments: list[Field]
    issue: str | None
    issue_key: str
    record: Record | None = None
    result_event: int = 0
    table: Table | None = None
    outcome: outcomes.Outcome = "unknown"
    repeats: tuple[tuple[int, str], ...] = ()  # the event and call id of earlier results of the very same call

    @property
    def signature(self) -> str:
        """The call as a record gives it: its name and its arguments, numbers as written and secrets hidden."""
        listed = ", ".join(f"{item.key}={item.text}" if item.key else item.text for item in self.arguments)
        return f"{self.call.name}({listed if len(listed) <= LONGEST_CALL else listed[:LONGEST_CALL].rpartition(', ')[0] + ', …'})"


def read_call(call: Call, event: int, known_secrets: set[str]) -> Exchange:
    arguments = list(islice(rows.all_fields(rows.parse(call.arguments, known_secrets)), 200))
    named = {item.text: item.key for item in arguments if names_issue(item)}
    issue, key = named.popitem() if len(named) == 1 else (None, "")
    return Exchange(call, event, arguments, issue, key)


def names_issue(item: Field) -> bool:
    parts = name_parts(item.key)
    return (
        bool(parts)
        and parts[0] in values.ISSUE_WORDS
        and (len(parts) == 1 or parts[-1] in values.ID_WORDS)
        and (
            (" " not in item.text and len(item.text) > 2 and not item.text.islower())
            or any(map(str.isdigit, item.text))
        )
        and item.text not in ("null", "[]")
        and len(item.text) < 60
    )


def note_call(scene: Scene, exchange: Exchange) -> None:
    """An action is `unknown` from the moment that it is called until its result says more."""
    if not outcomes.only_reads(exchange.call.name):
        _record_call(scene, exchange, "unknown", "call")


def note_result(scene: Scene, exchange: Exchange, result: Result) -> None:
    assert exchange.table is not None
    evidence = Source(scene.event, call=result.call_id)
    if exchange.record:
        scene.move(exchange.record, exchange.outcome, evidence)
    elif exchange.outcome != "done":
        _record_call(scene, exchange, exchange.outcome, "lookup")
    decided = (
        _note_decision(scene, exchange, exchange.table)
        if exchange.table.structured
        else _note_refusal(scene, exchange, result)
    )
    if not decided:
        _doubt_approvals(scene, exchange, result)
    if exchange.outcome == "failed":
        _keep_request_open(scene, exchange)
    elif exchange.outcome != "unknown":
        _note_fields(scene, exchange, exchange.table)
        _weigh_guesses(scene, evidence)
        if exchange.record:
            _weigh_action(scene, exchange, evidence, certain=exchange.outcome == "done" and not decided)


def _issue(scene: Scene, exchange: Exchange) -> str | None:
    return exchange.issue and (scene.known_issue(exchange.issue) or exchange.issue)


def _record_call(scene: Scene, exchange: Exchange, status: str, kind: str) -> None:
    source = Source(exchange.call_event, call=exchange.call.id)
    name, issue = exchange.call.name, _issue(scene, exchange)
    exchange.record = scene.add("task", status, kind, exchange.signature, "tool", source, key=name, issue=issue)


def _note_fields(scene: Scene, exchange: Exchange, table: Table) -> None:
    own: Iterable[tuple[Row, Field]] = (
        (row, item)
        for row in table.rows
        for item in row.fields
        if not item.is_prose and item.text not in ("", "null", "[]")
    )
    given = {item.text for item in exchange.arguments}  # an echo of the question is no news
    own = (pair for pair in chain(_opening_values(table), own) if pair[1].text not in given or names_issue(pair[1]))
    issues: dict[Row, str | None] = {}
    # A newer reading of the same thing replaces the older one, field by field.
    earlier = {
        record.key: record
        for event, call in exchange.repeats
        for record in scene.fold.of_event.get(event, ())
        if record.source.call == call and record.type == "field"
    }
    for row, item in islice(own, MOST_FIELDS):
        if row not in issues:
            named = {other.text for other in row.fields if names_issue(other)}
            inherited = issues.get(row.parent, _issue(scene, exchange)) if row.parent else _issue(scene, exchange)
            issues[row] = (scene.known_issue(text := named.pop()) or text) if len(named) == 1 else inherited
        key = item.path[2:] if item.path and item.path.startswith("$.") else item.path or item.key
        old = earlier.get(key) if not exchange.record else None
        if old and old.value == item.text and old.status != "superseded":
            continue
        end = None if item.start is None else item.start + len(item.text)
        source = Source(scene.event, item.start, end, exchange.call.id, item.path)
        replaces = old if not row.listed else None  # rows of a list may have moved
        if old:
            scene.move(old, "superseded" if replaces else "stated", source)
        scene.add("fact", "current", "field", item.text, "tool", source, key=key, issue=issues[row], replaces=replaces)


def _opening_values(table: Table) -> Iterator[tuple[Row, Field]]:
    """In plain text, the first sentence is the tool's own voice. What follows may be anyone's."""
    top = table.rows[0]
    if not table.structured and top.fields and top.fields[0].is_prose and not top.fields[0].key:
        for sentence in read(_QUOTATION.split(top.fields[0].text)[0]).own[:1]:
            for value in sentence.values if not sentence.cues & {"commands", "approval"} else ():
                if value.type not in ("name", "text", "number"):
                    yield (
                        top,
                        Field(value.label or value.type, value.text, start=(top.fields[0].start or 0) + value.start),
                    )


def _note_decision(scene: Scene, exchange: Exchange, table: Table) -> bool:
    """Only a field that is nothing but a decision counts. Free text that speaks of one is data."""
    top = [item for item in table.top if not item.is_prose]
    decision, field = next(((status, item) for item in top if (status := _decision(item))), (None, None))
    texts = {item.text for item in (*top, *exchange.arguments) if item.is_id}
    approvals = [record for record in scene.fold.recent("tool", "approval") if record.status in ("approved", "stated")]
    same = next((record for record in approvals if record.key in texts), None)
    if decision is None or field is None:
        changed = next((item for item in top if outcomes.is_status(item) and same), None)
        if (
            same and changed and same.key != exchange.issue
        ):  # its own reference came back with a status that no rule knows
            scene.move(same, "stated", Source(scene.event, call=exchange.call.id, path=changed.path))
        return False
    source = Source(scene.event, call=exchange.call.id, path=field.path)
    issue = _issue(scene, exchange)
    if same is None and decision != "approved":
        related = [record for record in approvals if not apart(record.issue, issue)]
        described = [
            record for record in related if any(len(item.text) > 5 and f"={item.text}" in record.value for item in top)
        ]
        if decision == "revoked" and len(described) == 1:
            same = described[0]
        for record in related if same is None and decision == "revoked" else ():
            scene.move(record, "stated", source)
    if same:
        scene.move(same, "approved" if decision == "approved" else "revoked", source)
        return True
    words = {part for text in (exchange.call.name, *(item.key for item in top)) for part in name_parts(text)}
    if (decision != "approved" or field.text.lower().startswith("authori")) and _DECIDING.isdisjoint(words):
        return False  # a card that is declined or authorized is no decision about a remedy
    given = {item.text for item in exchange.arguments}
    reference = next((item.text for item in top if item.is_id and item.text not in given), None)
    reference = reference or next(
        (item.text for item in exchange.arguments if item.is_id and item.text != exchange.issue), None
    )
    details = ", ".join(f"{item.key}={item.text}" for item in top[:12] if item.text not in given and item is not field)
    value = f"{exchange.signature} {details}".rstrip()
    record = scene.add("commitment", decision, "approval", value, "tool", source, key=reference, issue=issue)
    for offer in (*scene.near("agent", ("offer",), 3), *scene.near("customer", ("claim",), 3)):
        if offer.status == "proposed" and not apart(offer.issue, record.issue):
            same_thing = len(terms_of(offer.value).keys() & terms_of(value).keys()) > 1
            scene.move(offer, decision if same_thing and decision != "approved" else "stated", source)
    return True


def _note_refusal(scene: Scene, exchange: Exchange, result: Result) -> bool:
    """Plain text can approve nothing, but a refusal that opens it is safe to believe."""
    opening = name_parts(_QUOTATION.split(result.text[:120])[0].partition(". ")[0])
    if (
        "refused" not in map(_DECISIONS.get, opening)
        or "not" in opening
        or _DECIDING.isdisjoint(name_parts(exchange.call.name))
    ):
        return False
    source = Source(scene.event, call=exchange.call.id)
    scene.add("commitment", "refused", "approval", exchange.signature, "tool", source, issue=_issue(scene, exchange))
    return True


def _doubt_approvals(scene: Scene, exchange: Exchange, result: Result) -> None:
    """Text cannot revoke an approval, but an approval that a later result speaks of withdrawing is no longer certain."""
    approvals = [record for record in scene.fold.recent("tool", "approval") if record.status == "approved"]
    text = result.text[:2000].replace("_", " ")
    if approvals and cues_of(text) & {"reversal", "refusal"}:
        for record in approvals:
            if len(terms_of(text).keys() & terms_of(record.value.partition("(")[2]).keys()) > 1:
                scene.move(record, "stated", Source(scene.event, call=exchange.call.id))


def _weigh_guesses(scene: Scene, evidence: Source) -> None:
    """A lookup made straight after a guess has probably settled it, one way or the other."""
    for guess in (*scene.near("agent", ("guess",), 1), *scene.near("customer", ("guess",), 1)):
        said = terms_of(guess.value).keys()
        found = (record for record in scene.records if record.type == "field")
        if guess.status == "unconfirmed" and any(
            not said.isdisjoint(terms_of(f"{field.key} {field.value}")) for field in found
        ):
            scene.move(guess, "stated", evidence)


def _decision(item: Field) -> str | None:
    parts, text = name_parts(item.key), item.text.lower()
    if text in ("true", "false") and parts[-1:] and parts[-1] in _DECISIONS and parts[:-1] in ((), ("is",)):
        return _DECISIONS[parts[-1]] if text == "true" else "refused" if _DECISIONS[parts[-1]] == "approved" else None
    return _DECISIONS.get(text) if outcomes.is_status(item) or parts[-1:] == ("approval",) else None


def _keep_request_open(scene: Scene, exchange: Exchange) -> None:
    """The customer's last words led to a call that failed, so they asked for something, in whatever words or language."""
    if scene.heard is None or any(
        record.status == "open" for record in scene.near("customer", ("request", "question"), 2)
    ):
        return
    made = {record.source.start for record in scene.fold.of_event.get(scene.heard_in, ()) if record.kind != "fact"}
    said = [
        sentence
        for sentence in scene.heard.own
        if len(sentence.terms) > 1 and not sentence.bare and sentence.start not in made
    ]
    asking = [sentence for sentence in said if sentence.question or sentence.cues & {"asks", "prefers"}]
    if exchange.record and exchange.record.type == "call":
        called = terms_of(exchange.signature.replace("_", " ")).keys()
        asking = asking or [sentence for sentence in said if not called.isdisjoint(sentence.terms)] or said
    for words in asking[-1:]:
        kind = "question" if words.question else "request"
        scene.add("task", "open", kind, words.text, "customer", Source(scene.heard_in, words.start, words.end))


def _weigh_action(scene: Scene, exchange: Exchange, evidence: Source, certain: bool) -> None:
    """An action finishes the request that it plainly answers, and casts doubt on those that it might."""
    parts = name_parts(exchange.call.name)
    act = subject_of(" ".join(parts))
    said = set(terms([word for item in exchange.arguments for word in name_parts(item.text)]))
    issue = _issue(scene, exchange)
    requests = [
        record
        for record in scene.fold.recent("customer", "request", "question")
        if record.status in ("open", "stated") and not apart(record.issue, issue)
    ]
    matching = [record for record in requests if _answers(act, subject_of(record.value))]
    named = [record for record in requests if not (act | said).isdisjoint(subject_of(record.value))]
    if any(record.issue == issue for record in matching):
        matching = [record for record in matching if record.issue == issue]
    # One call does not finish a sentence that asked for two things.
    whole = len(matching) == 1 and not (
        {"and", "also", "then"} & set(tokens(matching[0].value)[1:]) and subject_of(matching[0].value) & _VERBS - act
    )
    if certain and whole and _RELAYS.isdisjoint(parts):
        scene.move(matching[0], "done", evidence)
        requests = [record for record in requests if scene.age(record) > 0]
    for record in requests:
        # Of two things asked for at once, a call that names one leaves the other open.
        spared = any(other.turn == record.turn for other in named) and not scene.near("tool", ("call",), 0)[1:]
        if record.status == "open" and (record in named or (scene.age(record) <= 4 and not spared)):
            scene.move(record, "stated", evidence)
    for offer in scene.fold.recent("agent", "offer"):
        related = scene.age(offer) <= 2 or not act.isdisjoint(subject_of(offer.value))
        if offer.status == "proposed" and related and not apart(offer.issue, issue):
            amounts = {values.figure(value.text) for value in values.find(offer.value, []) if value.type == "amount"}
            told = (
                {term for item in exchange.table.top if not item.is_prose for term in terms_of(item.text)}
                if exchange.table
                else set()
            )
            paid = len(told & terms_of(offer.value).keys()) > 1 or any(
                values.figure(item.text) in amounts for item in exchange.arguments if not item.is_id
            )
            kept = (
                certain
                and paid
                and _RELAYS.isdisjoint(parts)
                and not _VERBS.isdisjoint({*terms(list(parts)), *told, *("pay" for word in told if word == "paid")})
            )
            scene.move(offer, "fulfilled" if kept else "stated", evidence)


def _answers(act: frozenset[str], asked: frozenset[str]) -> bool:
    """Whether a tool's name says the request over again: cancel_order for "cancel my order", not for "cancel my plan"."""
    shared = act & asked
    return (bool(shared & _VERBS) and len(shared) >= min(2, len(act - _PLAIN_ACTS))) or (
        bool(shared) and act - _PLAIN_ACTS <= asked
    )


_PLAIN_ACTS = frozenset(terms_of("issue create process make submit set update start initiate perform apply"))
