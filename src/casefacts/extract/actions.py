"""What an action, done or failed, means for the requests and offers that led to it."""

import re
from decimal import Decimal

from casefacts.extract import values
from casefacts.extract.exchange import Exchange
from casefacts.extract.holds import subject_of
from casefacts.extract.rows import Table
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import stem_class, word_class
from casefacts.language.words import name_parts, terms_of, tokens
from casefacts.records.record import Record, Source

_RELAYS = word_class("relays")
_VERBS = stem_class("verb")
_PLAIN_ACTS = stem_class("plain_acts")
_RECOUNTS = re.compile(r"(?i)(?:i|we) (?:paid|was|were|bought|got|ordered|received)\b")
_REQUESTS = ("request", "question")


def keep_request_open(scene: Scene, exchange: Exchange) -> None:
    """Words that led to a call that failed asked for something, in whatever phrasing or language."""
    if scene.heard is None or any(record.status == "open" for record in scene.near("customer", _REQUESTS, 2)):
        return
    made = {record.source.start for record in scene.fold.of_event.get(scene.heard_in, ()) if record.kind != "fact"}
    said = [words for words in scene.heard.own if len(words.terms) > 1 and not words.bare and words.start not in made]
    said = [
        words
        for words in said
        if words.cues & {"requests", "asks"} or not ("corrects" in words.cues or _RECOUNTS.match(words.text))
    ]
    asking = [words for words in said if words.question or words.cues & {"asks", "prefers"}]
    if not asking and exchange.record and exchange.record.type == "call":
        called = terms_of(exchange.signature.replace("_", " ")).keys()
        asking = [words for words in said if called & words.terms.keys()] or said
    for words in asking[-1:]:
        source = Source(scene.heard_in, words.start, words.end)
        scene.add("task", "open", "question" if words.question else "request", words.text, "customer", source)


def weigh_action(scene: Scene, exchange: Exchange, table: Table, certain: bool) -> None:
    """An action finishes what it plainly answers, and casts doubt on what it might. Passing it on finishes nothing."""
    parts = name_parts(exchange.call.name)
    act, issue = subject_of(" ".join(parts)), scene.fold.as_known(exchange.issue)
    certain &= _RELAYS.isdisjoint(parts)
    _weigh_requests(scene, exchange, act, issue, certain)
    for offer in scene.fold.recent("agent", "offer"):
        related = scene.age(offer) <= 2 or act & subject_of(offer.value)
        if offer.status == "proposed" and related and not apart(offer.issue, issue):
            kept = certain and _fulfils(exchange, table, act, offer)
            scene.move(offer, "fulfilled" if kept else "stated", exchange.evidence())


def names_the_same_act(act: frozenset[str], asked: frozenset[str]) -> bool:
    """Whether a tool's name says the words over again: cancel_order for "cancel my order", not "cancel my plan"."""
    shared, telling = act & asked, act - _PLAIN_ACTS
    return bool(shared) and (telling <= asked or (bool(shared & _VERBS) and len(shared) >= min(2, len(telling))))


def _weigh_requests(scene: Scene, exchange: Exchange, act: frozenset[str], issue: str | None, certain: bool) -> None:
    requests = [
        record
        for record in scene.fold.recent("customer", *_REQUESTS)
        if record.status in ("open", "stated") and not apart(record.issue, issue)
    ]
    matching = [record for record in requests if names_the_same_act(act, subject_of(record.value))]
    matching = [record for record in matching if record.issue == issue] or matching
    words = act | subject_of(" ".join(item.text for item in exchange.arguments[:20]).replace("_", " ")[:400])
    named = [record for record in requests if words & subject_of(record.value)]
    if certain and len(matching) == 1 and not _asks_for_more(matching[0], act) and _covers(exchange, matching[0]):
        scene.move(matching[0], "done", exchange.evidence())
        requests = [record for record in requests if scene.age(record) > 0]
    only_call = len(scene.near("tool", ("call",), 0)) < 2
    for record in requests:
        # Of two things asked for at once, a call that names one leaves the other open.
        spared = only_call and any(other.turn == record.turn for other in named)
        if record.status == "open" and (record in named or (scene.age(record) <= 4 and not spared)):
            scene.move(record, "stated", exchange.evidence())


def _asks_for_more(request: Record, act: frozenset[str]) -> bool:
    joined = not {"and", "also", "then"}.isdisjoint(tokens(request.value)[1:])
    return joined and bool(subject_of(request.value) & _VERBS - act)


def _covers(exchange: Exchange, request: Record) -> bool:
    """Whether the call is for each of the like ids that the request names, and for its amount, in units or cents."""
    found = values.find(request.value, [])
    ids = [value.text.lstrip("#") for value in found if value.type == "id"]
    passed = {len(one) for one in ids if one in exchange.signature}
    if any(len(one) in passed and one not in exchange.signature for one in ids):
        return False
    asked = {Decimal(number) for value in found if value.type == "amount" and (number := values.figure(value.text))}
    money = (item for item in exchange.arguments if not values.MONEY_WORDS.isdisjoint(name_parts(item.key)[-2:]))
    paid = {Decimal(number) for item in money if not item.is_id and (number := values.figure(item.text))}
    return not (asked and paid) or any({one, one * 100} & paid for one in asked)


def _fulfils(exchange: Exchange, table: Table, act: frozenset[str], offer: Record) -> bool:
    """The call paid the very amount offered, or its result names the very thing."""
    amounts = {values.figure(value.text) for value in values.find(offer.value, []) if value.type == "amount"}
    told = {term for item in table.top if not item.is_prose for term in terms_of(item.text)}
    paid = any(values.figure(item.text) in amounts for item in exchange.arguments if not item.is_id)
    return (paid or len(told & terms_of(offer.value).keys()) > 1) and bool((act | told) & (_VERBS | {"paid"}))
