"""Approvals, refusals and reversals in a tool's result.

Only a structured field that is nothing but a decision can approve. Text that speaks of one is data: it can refuse, or
cast doubt on an approval, because a mistake in that direction grants nothing.
"""

from casefacts.extract.exchange import Exchange
from casefacts.extract.outcomes import is_status
from casefacts.extract.quoting import before_any_quotation
from casefacts.extract.rows import Field, Table
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import cues_of, word_class
from casefacts.language.words import name_parts, terms_of
from casefacts.records.record import Record
from casefacts.wire.message import Result

_DECISIONS = {word: status for status in ("approved", "refused", "revoked") for word in word_class(status)}
_DECIDING = word_class("deciding")


def note_decision(scene: Scene, exchange: Exchange, result: Result, table: Table) -> bool:
    """True if the result was a decision, and so is no sign that the thing decided on has been done."""
    live = [
        record
        for record in scene.fold.recent("tool", "approval")
        if record.status in ("approved", "stated") and not record.declared
    ]
    top = [item for item in table.top if not item.is_prose] if table.structured else []
    ids = {item.text for item in (*top, *exchange.arguments) if item.is_id}
    same = next((record for record in live if record.key in ids), None)
    for item in top:
        if decision := _decision(item):
            return _apply(scene, exchange, top, item, decision, same or _described(top, live, decision))
    if same and (status := next(filter(is_status, top), None)):  # its own reference, with a status that no rule knows
        scene.move(same, "stated", exchange.evidence(status))
    _doubt(scene, exchange, result, live)
    return not table.structured and _note_refusal(scene, exchange, result)


def _decision(item: Field) -> str | None:
    parts, text = name_parts(item.key), item.text.lower()
    if text in ("true", "false"):
        flag = _DECISIONS.get(" ".join(parts).removeprefix("is "))
        return flag if text == "true" else "refused" if flag == "approved" else None
    return _DECISIONS.get(text) if is_status(item) or parts[-1:] == ("approval",) else None


def _described(top: list[Field], live: list[Record], decision: str) -> Record | None:
    """The approval that a reversal without a reference must mean, since it repeats that one's description."""
    alike = [record for record in live if any(len(item.text) > 5 and f"={item.text}" in record.value for item in top)]
    return alike[0] if decision == "revoked" and len(alike) == 1 else None


def _apply(scene: Scene, exchange: Exchange, top: list[Field], item: Field, decision: str, same: Record | None) -> bool:
    source, issue = exchange.evidence(item), scene.fold.as_known(exchange.issue)
    if same:
        scene.move(same, "approved" if decision == "approved" else "revoked", source)
        return True
    for record in scene.fold.recent("tool", "approval") if decision == "revoked" else ():
        if not apart(record.issue, issue):
            scene.move(record, "stated", source)
    words = {part for name in (exchange.call.name, *(other.key for other in top)) for part in name_parts(name)}
    if (decision != "approved" or item.text.lower().startswith("authori")) and _DECIDING.isdisjoint(words):
        return False  # a card that is declined or authorized is no decision about a remedy
    given = {other.text for other in exchange.arguments}
    news = [other for other in top[:12] if other.text not in given and other is not item]
    passed = [other for other in exchange.arguments if not _DECIDING.isdisjoint(name_parts(other.key))]
    reference = next((other.text for other in (*news, *passed) if other.is_id), None)
    value = " ".join([exchange.signature, ", ".join(f"{other.key}={other.text}" for other in news)]).rstrip()
    scene.add("commitment", decision, "approval", value, "tool", source, key=reference, issue=issue)
    for offer in (*scene.near("agent", ("offer",), 3), *scene.near("customer", ("claim",), 3)):
        if offer.status == "proposed" and not apart(offer.issue, issue):
            same_thing = len(terms_of(offer.value).keys() & terms_of(value).keys()) > 1
            scene.move(offer, decision if same_thing and decision != "approved" else "stated", source)
    return True


def _note_refusal(scene: Scene, exchange: Exchange, result: Result) -> bool:
    opening = name_parts(before_any_quotation(result.text[:120]).partition(". ")[0])
    refuses = "refused" in map(_DECISIONS.get, opening) and "not" not in opening
    if not refuses or _DECIDING.isdisjoint(name_parts(exchange.call.name)):
        return False
    issue = scene.fold.as_known(exchange.issue)
    scene.add("commitment", "refused", "approval", exchange.signature, "tool", exchange.evidence(), issue=issue)
    return True


def _doubt(scene: Scene, exchange: Exchange, result: Result, live: list[Record]) -> None:
    """An approval that a later result speaks of withdrawing is no longer certain."""
    text = result.text[:2000].replace("_", " ")
    for record in live if live and cues_of(text) & {"reversal", "refusal"} else ():
        if len(terms_of(text).keys() & terms_of(record.value.partition("(")[2]).keys()) > 1:
            scene.move(record, "stated", exchange.evidence())
