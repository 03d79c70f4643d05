"""Two sources that give different values for what is plainly the same thing. Neither wins: both become `disputed`."""

from casefacts.extract import values
from casefacts.extract.outcomes import STATUS_KEYS
from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import cues_of
from casefacts.language.words import name_parts, terms_of
from casefacts.records.record import Record, Source

NEAR = 2
_COMPARED = ("amount", "date", "quantity", "percent", "time")
# Fields that two tools may rightly fill differently: "status" is the payment's in one and the parcel's in another.
_UNSPECIFIC = frozenset(
    {"id", "name", "type", "source", "system", "provider", "carrier", "ok", "success", "count", "at", "by", "timestamp"}
    | {"updated", "created", "ref", "reference", "origin", "feed"}
)
_AMBIGUOUS = STATUS_KEYS | values.MONEY_WORDS | {"date", "time", "value"}


def weigh_disputes(scene: Scene) -> None:
    """It takes more than two different numbers: someone cites their own evidence, or says that the two disagree."""
    fields = [
        field
        for field in scene.near("tool", ("field",), NEAR)
        if field.status == "current" and not field.declared and "[" not in str(field.key)
    ]
    if not fields:
        return
    disagreement = "disagrees" in scene.reading.cues
    if not any(call.status in ("done", "unknown") for call in scene.near("tool", ("call",), 0)):
        _between_tools(scene, fields, disagreement)
    said = [record for record in scene.near("customer", _COMPARED, NEAR) if record.status == "current"]
    for record in said:
        sentence = scene.sentence_of(record)
        if sentence is None or not (disagreement or "cites" in sentence.cues or _is_countered(scene, record, sentence)):
            continue
        alike = [field for field in fields if _same_measure(field, record) and not apart(field.issue, record.issue)]
        if len(alike) > 1:  # then the one that the agent passed on
            spoken = {
                values.figure(value.text)
                for reading in (scene.reading, scene.heard)
                if reading
                for own in reading.own
                for value in own.values
            }
            alike = (
                [field for field in alike if values.figure(field.value) in spoken]
                if all(_differ(f.value, record) for f in alike)
                else []
            )
        alone = sum(other.type == record.type for other in said) == 1
        if len(alike) == 1 and alone and alike[0].status == "current" and _differ(alike[0].value, record):
            _dispute(scene, alike[0], record)
    delivered = [field for field in fields if _last_word(field) in STATUS_KEYS and "delivered" in cues_of(field.value)]
    if len(delivered) == 1:
        _against_delivery(scene, delivered[0])


def _is_countered(scene: Scene, said: Record, sentence: Sentence) -> bool:
    """The customer asserted a figure, and the agent has answered with what the record says about the same thing."""
    if scene.speaker != "agent" or "quotes_record" not in scene.reading.cues or scene.age(said) or sentence.question:
        return False
    if sentence.cues & {"requests", "prefers"} or any(said.value in own.text for own in scene.reading.own):
        return False
    subject = sentence.terms.keys() - terms_of(said.value).keys()
    keys = [str(field.key).replace("_", " ") for field in scene.near("tool", ("field",), 0)]
    return said.type == "quantity" or not subject.isdisjoint(terms_of(" ".join([*keys[:8], scene.reading.text[:300]])))


def _last_word(field: Record) -> str:
    return "".join(name_parts(str(field.key))[-1:])


def _between_tools(scene: Scene, fields: list[Record], disagreement: bool) -> None:
    """The same field of the same thing, read in one turn from two different tools."""
    fields = [
        field
        for field in fields
        if scene.age(field) == 0 and _last_word(field) not in _UNSPECIFIC and "." not in str(field.key)
    ]
    for number, new in enumerate(fields):
        ambiguous = len(name_parts(str(new.key))) == 1 and _last_word(new) in _AMBIGUOUS
        kind = values.type_of(new.value)
        alike = (
            [old for old in fields if values.type_of(old.value) == kind] if disagreement and kind in _COMPARED else []
        )
        for old in fields[number + 1 :]:
            both_told = scene.speaker == "agent" and old.value in scene.reading.text and new.value in scene.reading.text
            if (
                ambiguous
                and not disagreement
                and not (both_told and kind in _COMPARED and "quotes_record" in scene.reading.cues)
            ):
                continue
            if (
                (old.key == new.key or (len(alike) == 2 and old in alike))
                and old.value != new.value
                and old.status == new.status == "current"
                and scene.rivals(old, new)
            ):
                _dispute(scene, old, new)


def _same_measure(field: Record, said: Record) -> bool:
    kind, parts = values.type_of(field.value), name_parts(str(field.key))
    if said.type == "quantity":
        unit = values.unit_of("quantity", said.value)
        return kind in ("number", "quantity") and unit in (
            values.unit_of("quantity", field.value),
            *terms_of(" ".join(parts)),
        )
    return kind == said.type or (
        kind == "number" and said.type == "amount" and not values.MONEY_WORDS.isdisjoint(parts)
    )


def _differ(text: str, said: Record) -> bool:
    if said.type in ("date", "time"):
        # These are not parsed, so they differ for certain only if one has a number that the other lacks entirely.
        one, other = (
            {int(part) % 12 if said.type == "time" else int(part) for part in values.DIGITS.findall(t)}
            for t in (text, said.value)
        )
        return bool(one and other) and not (one <= other or other <= one)
    digits = [values.figure(figure).replace(".", "").rstrip("0") for figure in (text, said.value)]  # 24950 may be cents
    return all(digits) and digits[0] != digits[1]


def _against_delivery(scene: Scene, delivered: Record) -> None:
    event, reading = (scene.event, scene.reading) if scene.speaker == "customer" else (scene.heard_in, scene.heard)
    denial = next((sentence for sentence in (reading.own if reading else ()) if "undelivered" in sentence.cues), None)
    if denial and not apart(delivered.issue, scene.issue_of(denial) if event == scene.event else None):
        source = Source(event, denial.start, denial.end)
        scene.move(delivered, "disputed", source)
        scene.add("fact", "disputed", "remark", denial.text, "customer", source, issue=delivered.issue, about=delivered)


def _dispute(scene: Scene, one: Record, other: Record) -> None:
    scene.move(one, "disputed", other.source)
    scene.move(other, "disputed", one.source)
