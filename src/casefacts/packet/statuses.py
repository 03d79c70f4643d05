"""The lines of the block that give a status: holds, corrections, open work, offers, guesses and disputes.

A line gives the current value before the one that it replaced, and carries the later words on its subject.
"""

from itertools import islice

from casefacts import markers
from casefacts.extract.reading import Sentence
from casefacts.extract.values import VALUE_TYPES, Value
from casefacts.history import History
from casefacts.language.words import term_of, terms_of
from casefacts.packet.notes import Note, Tier, clean, merge
from casefacts.packet.worth import value_worth, worth
from casefacts.records.record import Record, Source

# (type, status): the line's label, its tier, and its worth apart from its words.
_LABELS: dict[tuple[str, str], tuple[str, Tier, float]] = {
    ("hold", "active"): (markers.HOLD, Tier.BINDING, 20),
    ("hold", "stated"): (markers.POSSIBLE_HOLD, Tier.BINDING, 16),
    ("instruction", "active"): ("customer's standing instruction", Tier.BINDING, 12),
    ("deadline", "active"): ("customer's deadline", Tier.BINDING, 12),
    ("request", "open"): ("requested, no action on record", Tier.OTHER, 3),
    ("question", "open"): ("asked, not answered", Tier.OTHER, 3),
    ("guess", "unconfirmed"): ("agent's guess, unconfirmed", Tier.OTHER, 5),
    ("guess", "stated"): ("agent's guess", Tier.OTHER, 5),
    ("guess", "superseded"): ("agent's guess, denied", Tier.OTHER, 5),
    ("guess", "current"): ("agent's guess, confirmed", Tier.OTHER, 5),
    ("offer", "proposed"): ("agent's offer, no approval on record", Tier.OTHER, 8),
    ("offer", "stated"): ("agent's offer", Tier.OTHER, 3),
    ("claim", "proposed"): ("customer's claim, no approval on record", Tier.OTHER, 8),
}
_LATER_WORDS = 2
_CHAIN = 3


def status_note(history: History, record: Record) -> Note | None:
    """The line for a record of what someone said, if its status calls for one. Declared records have their own."""
    if record.declared or record.about in history.fold.declared:
        return None
    if record.replaces and record.status not in ("superseded", "cancelled"):
        return _correction(history, record)
    if record.status == "disputed":
        return _dispute(history, record)
    if (record.type, record.status) == ("hold", "lifted"):
        return _release(history, record)
    if record.status == "cancelled" and record.id not in history.fold.successor:
        note = _note(record, f'request withdrawn: "{clean(record.value)}"', Tier.OTHER, 4)
        merge(note.terms, _terms(history, record.source))
        return note
    if (record.type, record.status) not in _LABELS:
        return None
    label, tier, bonus = _LABELS[record.type, record.status]
    if record.by == "representative":
        label, tier, bonus = f"promised by {clean(record.author or '')}, a human representative", Tier.BINDING, 14
    if record.type == "guess" and record.by == "customer":  # their own words say as much, so the line adds little
        label, bonus = label.replace("agent's", "customer's"), 1
    note = _note(record, f'{label}: "{clean(record.value)}"', tier, bonus)
    merge(note.terms, _terms(history, record.source), 1.0 if record.by == "customer" else 0.6)
    for source in later_words(history, record):
        note.text += f"\n  {source.event}. {said(history, source, 'later, ')}"
        merge(note.terms, _terms(history, source))
    return note


def later_words(history: History, record: Record) -> list[Source]:
    """The words that changed the record's status, and the newest others on its subject, in order."""
    sources = [other.source for other in history.fold.later.get(record.id, ())[-_LATER_WORDS:]]
    sources += [change.source for change in record.history[1:]]
    spoken = {
        (source.event, source.start): source for source in sources if source.start is not None and not source.call
    }
    return [spoken[place] for place in sorted(spoken)]


def said(history: History, source: Source, lead: str = "") -> str:
    """Who said the sentence at `source`, and the sentence. A bare "yes" comes with the question that it answered."""
    entry, sentence = history.entries[source.event], _sentence(history, source)
    if sentence is None:
        return ""
    text = f'{lead}{"customer" if entry.by_customer else "agent"}: "{clean(sentence.text)}"'
    asked = history.reading(entry.heard).questions if entry.by_customer and entry.heard else []
    if asked and (not sentence.terms or "yes" in sentence.cues):
        text += f' (asked: "{clean(asked[-1].text)}")'
    return text


def _correction(history: History, record: Record) -> Note:
    chain = list(islice((old for old in history.fold.earlier(record) if old.value != record.value), _CHAIN))
    if record.type in VALUE_TYPES:
        replaced = ", then ".join(clean(old.value) for old in reversed(chain))
        note = _note(
            record,
            f"{label_of(record.type, record.key)}: {clean(record.value)} (replaces {replaced})",
            Tier.SETTLED,
            15,
        )
        note.terms = {
            term_of(record.value): 0.0,
            Value(record.type, 0, 0, record.value).sense: value_worth(record.type, record.value),
        }
    else:
        replaced = ", then ".join(f'"{clean(old.value)}"' for old in reversed(chain))
        note = _note(record, f'changed to: "{clean(record.value)}" (replaces {replaced})', Tier.OTHER, 8)
        note.terms = dict(terms_of(record.value))
    for source in later_words(history, record) if record.status == "stated" else ():
        note.text += f"\n  {source.event}. {said(history, source, 'later, ')}"
    return note


def label_of(kind: str, key: str | None) -> str:
    """What to call a value: its own label, less the words that its type makes plain, or else its type."""
    words = [word for word in (key or "").split() if word.lower() not in ("full", "own")]
    if "or" in words and kind in ("name", "email", "phone", "id") and kind in " ".join(words).lower():
        return kind
    if (
        len(words) > 1
        and words[-1].lower() in ("number", "address")
        and (kind in ("email", "phone") or words[-2].lower() == "id")
    ):
        words.pop()
    label = clean(" ".join(words))
    if kind in ("id", "text", "name", "number") or kind in label.lower():
        return label or kind
    return (
        kind
        if not label or label.endswith(("ing", "ed"))
        else label
        if kind in ("amount", "phone", "quantity")
        else f"{label} {kind}"
    )


def _release(history: History, hold: Record) -> Note:
    release = hold.history[-1].source
    note = _note(hold, f'hold lifted, {said(history, release)} (the hold was: "{clean(hold.value)}")', Tier.SETTLED, 8)
    note.place = (release.event, release.start or 0)
    note.terms = merge(_terms(history, release), _terms(history, hold.source))
    return note


def disputes_between_tools(history: History, event: int) -> list[Note]:
    """The lines for a result's fields that another tool contradicts."""
    fields = (record for record in history.fold.of_event.get(event, ()) if record.by == "tool" and not record.declared)
    return [note for record in fields if record.status == "disputed" and (note := _dispute(history, record))]


def _dispute(history: History, record: Record) -> Note | None:
    """One line for both sides, made for the side that came later."""
    other = record.history[-1].source if not record.about else history.fold.records[record.about].source
    sides = [
        rival for rival in history.fold.of_event.get(other.event, ()) if rival.source == other and rival is not record
    ]
    if not sides or (sides[-1].by == "customer", other.event, sides[-1].id) > (
        record.by == "customer",
        record.source.event,
        record.id,
    ):
        return None
    pair = sorted((sides[-1], record), key=lambda side: side.source.event)
    note = _note(record, "disputed: " + " vs ".join(_side(history, side) for side in pair), Tier.BINDING, 14)
    for side in pair:
        merge(note.terms, {term_of(side.value): 4.0} if side.by == "tool" else _terms(history, side.source))
    return note


def _side(history: History, record: Record) -> str:
    if record.by != "tool":
        return said(history, record.source)
    exchanges = history.entries[record.source.event].exchanges
    name = next(exchange.call.name for exchange in exchanges if exchange.call.id == record.source.call)
    return clean(f"{name}: {record.key}={record.value}")


def _note(record: Record, text: str, tier: Tier, bonus: float) -> Note:
    place = (record.source.event, record.source.start or 0)
    return Note(place, text, bonus=bonus, tier=tier, issue=record.issue, record=record.id, restates=True)


def _sentence(history: History, source: Source) -> Sentence | None:
    return history.reading(source.event).sentence_at(source.start or 0)


def _terms(history: History, source: Source) -> dict[str, float]:
    sentence = _sentence(history, source)
    if sentence is None:
        return {}
    if (
        source.end
        and sentence.text != history.reading(source.event).text[source.start : source.end]
        and " " in sentence.text
    ):
        is_value = any(value.start == source.start and value.end == source.end for value in sentence.values)
        if not is_value:
            sentence = sentence.part((source.start or 0) - sentence.start, source.end - sentence.start)
    return worth(sentence)
