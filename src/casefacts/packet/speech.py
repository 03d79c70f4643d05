"""Notes for what was said in one message: its status lines, its labelled values, and its sentences for the story."""

from casefacts.extract.corrections import NEAR
from casefacts.extract.reading import Sentence
from casefacts.extract.values import VALUE_TYPES, Value
from casefacts.history import Entry, History
from casefacts.language.words import term_of, terms_of
from casefacts.packet import shorten, weights
from casefacts.packet.notes import Note, Place, clean
from casefacts.packet.quotes import quoted_notes
from casefacts.packet.setting import HARD_TYPES, Setting, is_hard
from casefacts.packet.statuses import label_of, status_note
from casefacts.packet.worth import value_terms, value_worth, worth
from casefacts.records.record import Record

# With one of these, a sentence does more than give its values.
_QUALIFIED = frozenset({"negation", "unsure", "later", "corrects", "adds", "prohibits", "guesses", "cites"})
_SINCE = {"lifted": "since lifted", "superseded": "since changed", "cancelled": "since changed", "done": "done"}


def speech_notes(history: History, entry: Entry, setting: Setting) -> list[Note]:
    event = entry.message.event
    records = [record for record in history.fold.of_event.get(event, ()) if record.by != "tool"]
    notes = quoted_notes(history, entry.block, records) if entry.block else []
    for item in entry.message.attachments[:8]:
        name = f': "{clean(item.name[:80])}"' if item.name else ""
        notes.append(Note((event, -1), f"attached {item.kind}{name}", bonus=4))
    records = [record for record in records if not entry.block or (record.source.start or 0) >= entry.block.end]
    in_the_block: set[str] = set()
    for record in records:
        # With no tool anywhere in the case, nothing could be on record, so a request's own words serve better.
        plain_request = (record.type, record.status, record.replaces) == ("request", "open", None)
        if (history.uses_tools or not plain_request) and (note := status_note(history, record)):
            notes.append(note)
            in_the_block.update(() if record.type in VALUE_TYPES else [record.value])
    return notes + _Speech(history, entry, setting, records).notes(in_the_block)


class _Speech:
    def __init__(self, history: History, entry: Entry, setting: Setting, records: list[Record]) -> None:
        self.history, self.entry, self.setting, self.records = history, entry, setting, records
        self.event, self.by_customer = entry.message.event, entry.by_customer
        self.sentences = history.reading(self.event).sentences
        speaker = f"{clean(entry.author or '')} (representative)" if entry.channel else setting.speaker
        self.story_line = Note((self.event, -1), f"{speaker}:", section="story")
        self.value_line = Note((self.event, -1), "" if self.by_customer else "agent said")

    def notes(self, in_the_block: set[str]) -> list[Note]:
        notes: list[Note] = []
        above: list[Sentence] = []  # the items of a list that this sentence stands under
        for sentence in self.sentences:
            while above and above[-1].depth >= sentence.depth:
                above.pop()
            answers = self.by_customer and sentence is self.sentences[0] and sentence.cues & {"yes", "no"}
            introduces_a_quote = sentence.quoted and sentence.text.endswith("wrote:")
            if (
                sentence.text not in in_the_block
                and not introduces_a_quote
                and (sentence.terms or sentence.values or answers)
            ):
                notes += self._sentence(sentence, above)
            above.append(sentence)
        return notes

    def _sentence(self, sentence: Sentence, above: list[Sentence]) -> list[Note]:
        records = [record for record in self.records if sentence.start <= (record.source.start or 0) < sentence.end]
        terms = self.setting.worth(sentence)
        replaced = {value.start: new for value in sentence.values if (new := self._replacement(value))}
        for value in (value for value in sentence.values if value.start in replaced):
            terms = {term: weight for term, weight in terms.items() if term not in (value.term, value.sense)}
        labelled = [
            value for value in sentence.values if value.start not in replaced and self._is_given(value, sentence)
        ]
        notes = [self._labelled(value, records, terms) for value in labelled]
        if labelled and len(labelled) == len(sentence.values) and _says_only_its_values(sentence):
            return notes
        whole = self._in_story(sentence, self._text(sentence, records, replaced), terms)
        whole.needs = self._doubted_by(records) + self._context(sentence, above)
        self._value_the_act(whole, sentence, records, only_answers=bool(labelled) and sentence.bare)
        if " [" not in whole.text and len(labelled) < len(sentence.values) and (gist := shorten.gist(sentence)):
            text = "…" * (gist.start > sentence.start) + _plain(gist.text) + "…" * (gist.end < sentence.end)
            whole.short = self._in_story(sentence, text, {term: terms[term] for term in worth(gist) if term in terms})
            whole.short.needs = whole.needs
            notes.append(whole.short)
        unlisted = (record for record in records if all(value.start != record.source.start for value in labelled))
        return [whole, *notes, *(self._restated(record, whole.place) for record in unlisted if _stands(record))]

    def _in_story(self, sentence: Sentence, text: str, terms: dict[str, float]) -> Note:
        return Note((self.event, sentence.start), text, terms, section="story", parent=self.story_line, joint=" ")

    def _value_the_act(self, note: Note, sentence: Sentence, records: list[Record], only_answers: bool) -> None:
        """What saying it is worth, even where every word of it is told elsewhere."""
        setting = self.setting
        if self.by_customer and not sentence.quoted:
            if any(record.type in ("request", "preference") and record.status != "done" for record in records):
                note.bonus = weights.WISH
            elif not sentence.question:
                note.bonus = weights.STATEMENT * setting.words if sentence.terms else 0.3
            note.decides = float(bool(sentence.terms) and not setting.idle and not only_answers)
        elif setting.reports and sentence in self.sentences[:2] and not sentence.question:
            note.bonus = weights.REPORT
        elif setting.agreed and not sentence.question and (sentence.values or sentence.depth):
            note.decides = min(1.0, 3 / len(self.sentences))

    def _is_given(self, value: Value, sentence: Sentence) -> bool:
        """Whether the sentence simply gives the value, which is then shorter, and plainer, as `label: value`."""
        if sentence.quoted:
            return False
        if not self.by_customer:
            yours = value.type == "id" and "your" in sentence.words and not sentence.depth
            return yours and value.named and bool(value.label) and not (sentence.question or sentence.cues & _QUALIFIED)
        if sentence.question or sentence.cues & _QUALIFIED:
            return value.label.endswith("name") and " " in value.text
        return (value.named and bool(value.label)) or (
            sentence.bare and value.type in ("email", "phone", "address", "id")
        )

    def _labelled(self, value: Value, records: list[Record], terms: dict[str, float]) -> Note:
        own = dict.fromkeys(terms_of(value.label), 0.0) | {term: terms.get(term, 0.0) for term in value_terms(value)}
        text = f"{label_of(value.type, value.label)}: {clean(value.text)}"
        note = Note((self.event, value.start), text, own, parent=self.value_line, joint="; ", restates=self.by_customer)
        note.needs = self._doubted_by(records)
        self.value_line.issue = self.value_line.issue or next(
            (record.issue for record in records if record.issue), None
        )
        return note

    def _restated(self, record: Record, sentence: Place) -> Note:
        """With room to spare, a value from the story is listed in the block as well."""
        text = f"{label_of(record.type, record.key)}: {clean(record.value)}"
        terms = {"listed" + term_of(record.value): value_worth(record.type, record.value) * weights.RESTATED}
        place = (self.event, (record.source.start or 0) + 1)
        return Note(place, text, terms, needs=(sentence,), issue=record.issue, record=record.id, restates=True)

    def _replacement(self, value: Value) -> Record | None:
        return self.history.replacement(value, self.event)

    def _text(self, sentence: Sentence, records: list[Record], replaced: dict[int, Record]) -> str:
        """The sentence, with what has since become of its words, so that a replaced value is never the last word."""
        text = _plain(
            sentence.text if self.by_customer else shorten.without_pleasantries(sentence.text, self.setting.agreed)
        )
        for value in sentence.values:
            if value.start in replaced and (new := clean(replaced[value.start].value)) not in text:
                text = text.replace(value.text, f"{value.text} [since replaced by {new}]")
        for record in records:
            if record.type not in VALUE_TYPES and record.status in _SINCE and record.source.start == sentence.start:
                part = _plain(record.value)  # the mark must not seem to cover the rest of the sentence
                head, _, rest = text.partition(part)
                mark = f" [{_SINCE[record.status]}]"
                text = head + part + mark + rest if terms_of(rest) else text + mark
        if sentence.quoted:
            return f'(quoting: "{text}")'
        return text if text[-1:] in ".!?:;,。！？" or sentence is self.sentences[-1] else text + ";"

    def _context(self, sentence: Sentence, above: list[Sentence]) -> tuple[Place, ...]:
        """A line of a list needs the item above it, and a bare or idle answer needs its question."""
        needs = [(self.event, above[-1].start)] if sentence.depth and above and above[-1].depth else []
        heard = self.entry.heard if self.by_customer or self.setting.idle else 0
        asked = self.history.reading(heard).questions if heard else []
        if asked and (
            not self.by_customer
            or not sentence.terms
            or (sentence.bare and not any(map(_speaks_for_itself, sentence.values)))
        ):
            needs.append((heard, asked[-1].start))
        return tuple(needs)

    def _doubted_by(self, records: list[Record]) -> tuple[Place, ...]:
        """Words whose standing is in doubt are never shown without the words that put it in doubt."""
        history, places = self.history, []
        for record in records:
            doubt = record.history[-1].source
            if record.status != "stated" or len(record.history) == 1 or doubt.start is None or doubt.call:
                continue
            unrivalled_person = "name" in (record.key or "").lower() and record.id not in history.fold.later
            sentence = history.reading(doubt.event).sentence_at(doubt.start)
            if sentence and not unrivalled_person and history.entries[doubt.event].turn - record.turn <= NEAR:
                places += [(doubt.event, sentence.start), (doubt.event, doubt.start)]
        return tuple(places)


def _plain(text: str) -> str:
    return clean(text.replace("**", ""))


def _speaks_for_itself(value: Value) -> bool:
    return value.type in HARD_TYPES or bool(value.label) or (value.type == "name" and " " in value.text)


def _stands(record: Record) -> bool:
    return record.by == "customer" and record.status == "current" and is_hard(record) and not record.replaces


def _says_only_its_values(sentence: Sentence) -> bool:
    told = {term for value in sentence.values for term in terms_of(f"{value.label} {value.text}")}
    return sentence.terms.keys() <= told
