"""Two sources that give different values for what is plainly the same thing. Neither wins: both become `disputed`."""

from casefacts.extract import values
from casefacts.extract.outcomes import is_status
from casefacts.extract.rows import Field
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import cues_of
from casefacts.language.words import name_parts, terms_of
from casefacts.records.record import Record, Source

NEAR = 2
_COMPARED = ("amount", "date", "quantity", "percent")
_MONEY_KEYS = frozenset({"amount", "total", "price", "balance", "fee", "charge", "cost", "due", "paid", "premium", "rent", "fare"})
_UNSPECIFIC = frozenset({"id", "name", "type", "source", "system", "provider", "carrier", "ok", "success", "count", "at", "by", "timestamp", "updated", "created", "date", "time"})  # fmt: skip


def weigh_disputes(scene: Scene) -> None:
    fields = [record for record in scene.near("tool", ("field",), NEAR) if record.status == "current" and "[" not in str(record.key)]
    if not fields:
        return
    _between_tools(scene, fields)
    for said in scene.near("customer", _COMPARED, NEAR):
        sentence = scene.sentence_of(said)
        if said.status != "current" or sentence is None or "cites" not in sentence.cues:
            continue
        alike = [field for field in fields if _same_measure(field, said) and not apart(field.issue, said.issue)]
        if len(alike) == 1 and _differ(alike[0].value, said.value, said.type):
            _dispute(scene, alike[0], said)
    delivered = [field for field in fields if _is_status(field) and "delivered" in cues_of(field.value)]
    if len(delivered) == 1:
        _against_delivery(scene, delivered[0])


def _is_status(record: Record) -> bool:
    return is_status(Field(str(record.key), record.value))


def _between_tools(scene: Scene, fields: list[Record]) -> None:
    """The same field of the same issue, read in one turn from two different tools, with no action in between."""
    if any(call.status != "failed" for call in scene.near("tool", ("call",), 0)):
        return
    for new in (field for field in fields if field.source.event == scene.event and field.issue):
        parts = name_parts(str(new.key))
        # "status" may be the payment's in one tool and the parcel's in another, so a bare name is not enough.
        if len(parts) < 2 or parts[-1] in _UNSPECIFIC - {"date", "time"} or "." in str(new.key):
            continue
        for old in fields:
            same_field = old.key == new.key and old.issue == new.issue and old.source.call != new.source.call
            if same_field and old.status == "current" and scene.age(old) == 0 and old.value != new.value:
                _dispute(scene, old, new)


def _same_measure(field: Record, said: Record) -> bool:
    kind, parts = values.type_of(field.value), name_parts(str(field.key))
    if said.type == "quantity":
        unit = values.unit_of("quantity", said.value)
        return kind in ("number", "quantity") and unit in (values.unit_of("quantity", field.value), *terms_of(" ".join(parts)))
    return kind == said.type or (kind == "number" and said.type == "amount" and not _MONEY_KEYS.isdisjoint(parts))


def _differ(one: str, other: str, kind: str) -> bool:
    if kind != "date":
        numbers = values.figure(one), values.figure(other)
        return all(numbers) and numbers[0].replace(".", "").rstrip("0") != numbers[1].replace(".", "").rstrip("0")  # cents, too
    # Dates are not parsed, so they differ for certain only if one has a number that the other lacks entirely.
    numbers_in = [{part.lstrip("0") for part in values.DIGITS.findall(text)} for text in (one, other)]
    return all(numbers_in) and not (numbers_in[0] <= numbers_in[1] or numbers_in[1] <= numbers_in[0])


def _against_delivery(scene: Scene, delivered: Record) -> None:
    own = scene.reading.own
    event, sentences = (scene.event, own) if own else (scene.heard_in, scene.heard.own if scene.heard else [])
    denial = next((sentence for sentence in sentences if "undelivered" in sentence.cues), None)
    if denial and not apart(delivered.issue, scene.issue_of(denial) if own else None):
        source = Source(event, denial.start, denial.end)
        scene.move(delivered, "disputed", source)
        scene.add("fact", "disputed", "remark", denial.text, "customer", source, issue=delivered.issue, about=delivered)


def _dispute(scene: Scene, one: Record, other: Record) -> None:
    scene.move(one, "disputed", other.source)
    scene.move(other, "disputed", one.source)
