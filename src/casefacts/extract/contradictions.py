"""A customer who contradicts a declared value. The declared one is never overwritten: the two become a dispute."""

from casefacts.extract import values
from casefacts.extract.corrections import SINGULAR
from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.extract.values import Value
from casefacts.language.cues import cues_of
from casefacts.language.words import terms_of, tokens
from casefacts.records.record import Record

_OBJECTS = frozenset({"corrects", "no", "cites", "disagrees", "hesitates"})


def contradicted(scene: Scene, value: Value, sentence: Sentence, issue: str | None) -> Record | None:
    """The one declared fact that this value is plainly another version of."""
    if not scene.fold.readings or "adds" in sentence.cues or (sentence.question and not scene.reading.cues & _OBJECTS):
        return None
    alike = [(record, own) for record in _declared(scene, issue) if (own := _as_value(record, value.type))]
    if any(_agree(own, value) for _, own in alike):
        return None
    heard = scene.heard.text if scene.heard else ""
    objects = bool(scene.reading.cues & _OBJECTS)
    named = [
        record for record, _ in alike if terms_of(str(record.key).replace("_", " ")).keys() & sentence.terms.keys()
    ]
    named = named if objects or value.named or value.type in (*SINGULAR, "amount") else []
    quoted = [record for record, own in alike if objects and own.text in heard]
    singular = [record for record, _ in alike if objects and value.type in SINGULAR]
    candidates = next(filter(None, (named, quoted, singular)), [])
    return candidates[0] if len({(record.key, record.issue) for record in candidates}) == 1 else None


def weigh_denials(scene: Scene) -> None:
    """A customer's "it never came" contradicts a declared "delivered", though it holds no value."""
    denial = next((sentence for sentence in scene.reading.own if "undelivered" in sentence.cues), None)
    if denial is None or denial.question:
        return
    delivered = [record for record in _declared(scene, scene.issue_of(denial)) if "delivered" in cues_of(record.value)]
    if len({(record.key, record.issue) for record in delivered}) == 1:
        dispute(scene, delivered[0], denial.text, "remark", denial)


def dispute(scene: Scene, declared: Record, text: str, kind: str, words: Sentence | Value) -> None:
    source = scene.span(words)
    for earlier in scene.fold.later.get(declared.id, ()):  # the customer's newest word is their reading
        scene.overrule(earlier, "superseded", source)
    scene.add("fact", "disputed", kind, text, "customer", source, declared.key, declared.issue, about=declared)
    scene.overrule(declared, "disputed", source)


def _declared(scene: Scene, issue: str | None) -> list[Record]:
    newest = (record for own in scene.fold.readings.values() for record in own[-4:])
    return [record for record in newest if record.status in ("current", "disputed") and not apart(record.issue, issue)]


def _as_value(record: Record, kind: str) -> Value | None:
    """A declared fact's value, if it is of this type. A bare number is an amount if its key says so."""
    found = values.find(record.value[:200], tokens(record.value[:200]))[:1]
    if (
        found
        and found[0].type == "number"
        and not values.MONEY_WORDS.isdisjoint(tokens(str(record.key).replace("_", " ")))
    ):
        found[0].type = "amount"
    return found[0] if found and found[0].type == kind and kind not in ("name", "text", "number") else None


def _agree(declared: Value, said: Value) -> bool:
    if declared.type in ("date", "time", "phone"):  # not parsed, so the same unless a number is plainly different
        numbers = [{part.lstrip("0") for part in values.DIGITS.findall(one.text)} for one in (declared, said)]
        digits = ["".join(values.DIGITS.findall(one.text))[-7:] for one in (declared, said)]
        return numbers[0] <= numbers[1] or numbers[1] <= numbers[0] or digits[0] == digits[1]
    part_of = declared.type == "address" and (
        declared.term.startswith(said.term) or said.term.startswith(declared.term)
    )
    return part_of or declared.sense == said.sense
