"""Notes for what was said in one message: its status lines, its labelled values, and its sentences for the story."""

import re

from casefacts import markers
from casefacts.extract.carried import Carried, Line
from casefacts.extract.facts import NEAR, VALUE_TYPES
from casefacts.extract.reading import Sentence, read
from casefacts.language.words import term_of
from casefacts.history import Entry, History
from casefacts.language.words import EMPTY, PAUSES, terms_of, tokens
from casefacts.packet.notes import Note, Place, Tier, clean, merge
from casefacts.packet.statuses import label_of, status_note
from casefacts.packet.worth import VALUE_WORTH, worth
from casefacts.records.record import Record

_LEAD_IN = re.compile(r"[^,:!]{1,60}[,:!] (?=\S)")
_MEANINGFUL = frozenset({"no", "not", "dont", "cant", "if", "unless", "maybe", "nope", "never", "wont", "when", "once", "before", "after", "until"})  # fmt: skip
_HARD = frozenset({"id", "amount", "email", "phone", "address", "date", "time", "percent", "url"})
_QUALIFIED = frozenset({"negation", "unsure", "later", "corrects", "adds", "prohibits", "requests"})
# How a line that comes back in a block is ranked, by how it begins. This decides what is kept, never what is believed.
_QUOTED_TIERS = (
    (re.compile(rf"{markers.POSSIBLE_HOLD}|customer's (?:standing|deadline)|disputed|approv"), Tier.BINDING, 16),
    (re.compile(r".*\(replaces |hold lifted|done: |outcome unknown"), Tier.SETTLED, 12),
    (re.compile(r"(?:agent's|customer's|requested|asked|failed|called)"), Tier.OTHER, 4),
)


def is_aside(history: History, entry: Entry) -> bool:
    """A customer's message that only asks, and leaves nothing behind: a side question."""
    if any(record.type in _HARD or record.kind != "fact" for record in history.fold.of_event.get(entry.message.event, ())):
        return False
    return any(sentence.question for sentence in history.reading(entry.message.event).sentences)


def speech_notes(history: History, entry: Entry, reply: Entry | None) -> list[Note]:
    """`reply` is the other side's next message, if it has come."""
    event = entry.message.event
    records = [record for record in history.fold.of_event.get(event, ()) if record.by in ("customer", "agent")]
    notes = _quoted_notes(history, entry.block, event, records) if entry.block else []
    notes += [Note((event, -1), _attachment(item.kind, item.name), bonus=4) for item in entry.message.attachments[:8]]
    own_from = entry.block.end if entry.block else 0
    records = [record for record in records if (record.source.start or 0) >= own_from]
    lines = [(record, note) for record in records if _wants_line(history, record) and (note := status_note(history, record))]
    notes += [note for _, note in lines]
    quoted = {record.value for record, _ in lines if record.type not in VALUE_TYPES}
    return notes + _Story(history, entry, reply, records, quoted).notes()


def _attachment(kind: str, name: str) -> str:
    return f'attached {kind}: "{clean(name[:80])}"' if name else f"attached {kind}"


def _wants_line(history: History, record: Record) -> bool:
    """With no tool anywhere in the case, nothing could be on record, so a request's own words serve better."""
    return record.type != "request" or record.replaces is not None or record.status != "open" or history.uses_tools


class _Story:
    def __init__(self, history: History, entry: Entry, reply: Entry | None, records: list[Record], quoted: set[str]) -> None:
        self.history, self.entry, self.reply, self.records, self.quoted = history, entry, reply, records, quoted
        self.event = entry.message.event
        self.reading = history.reading(self.event)
        self.speaker = Note((self.event, -1), "Customer:" if entry.by_customer else "Agent:", section="story")
        self.values = Note((self.event, -1), "")
        self.trust = self._customer_trust() if entry.by_customer else self._agent_trust()

    def notes(self) -> list[Note]:
        notes: list[Note] = []
        above: list[Sentence] = []
        for sentence in self.reading.sentences:
            while above and above[-1].depth >= sentence.depth:
                above.pop()
            if sentence.text not in self.quoted and (sentence.terms or sentence.values or self._is_answer(sentence)):
                notes += self._sentence(sentence, above)
            above.append(sentence)
        return notes

    def _customer_trust(self) -> tuple[float, float]:
        answered_in_words = self.reply is not None and not self.reply.after_tools and not self.reply.message.calls
        return (0.3, 0.8) if answered_in_words and is_aside(self.history, self.entry) else (1.0, 1.0)

    def _agent_trust(self) -> tuple[float, float]:
        """The agent's words count when they report a tool, or when the customer agrees to them."""
        history, entry = self.history, self.entry
        answer = history.reading(self.reply.message.event).own[:1] if self.reply else []
        if answer and "yes" in answer[0].cues:
            return 0.35, 1.0
        if entry.after_tools:
            return 0.45, 0.6
        if entry.heard and is_aside(history, history.entries[entry.heard]):
            return 0.06, 0.25
        return 0.2, 0.6

    def _is_answer(self, sentence: Sentence) -> bool:
        return self.entry.by_customer and bool(sentence.cues & {"yes", "no"}) and sentence is self.reading.sentences[0]

    def _sentence(self, sentence: Sentence, above: list[Sentence]) -> list[Note]:
        records = [record for record in self.records if sentence.start <= (record.source.start or 0) < sentence.end]
        words, values = self.trust
        if sentence.quoted:
            words, values = words * 0.2, values * 0.5
        elif sentence.question and not self.entry.by_customer:
            words *= 0.5
        terms = worth(sentence, words, values)
        facts = [record for record in records if record.type in VALUE_TYPES]
        for record in facts:
            if record.status == "superseded":
                terms.pop(term_of(record.value), None)
        if self.entry.by_customer and _is_only_values(sentence) and all(record.status != "superseded" for record in facts):
            return self._labelled(sentence, terms, records)
        note = Note((self.event, sentence.start), self._text(sentence), terms, section="story", parent=self.speaker, joint=" ")
        note.needs = self._needs(sentence, records, above)
        if self.entry.by_customer and not sentence.quoted:
            note.bonus = self._bonus(sentence, records)
        return [note, *(self._restated(record, note.place) for record in facts if _stands(record))]

    def _bonus(self, sentence: Sentence, records: list[Record]) -> float:
        if any(record.type in ("request", "preference") and record.status != "done" for record in records):
            return 1.5
        if not sentence.terms:  # a bare yes or no is worth what its question is
            return 0.3
        return 0.0 if sentence.question else 0.8 * self.trust[0]

    def _labelled(self, sentence: Sentence, terms: dict[str, float], records: list[Record]) -> list[Note]:
        """A sentence that only gives values is shorter, and plainer, as `label: value`."""
        notes = []
        issue = next((record.issue for record in records if record.issue), None)
        if issue and self.values.issue is None:
            self.values.issue = issue
        for value in sentence.values:
            text = clean(f"{value.label or value.type}: {value.text}")
            own = merge({value.term: terms[value.term]}, terms_of(value.label), 0.1)
            note = Note((self.event, value.start), text, own, parent=self.values, joint="; ", restates=True)
            note.needs = self._later(records)
            notes.append(note)
        return notes

    def _restated(self, record: Record, sentence: Place) -> Note:
        """With room to spare, a value from the story is listed in the block as well."""
        text = f"{label_of(record)}: {clean(record.value)}"
        terms = {"listed" + term_of(record.value): VALUE_WORTH[record.type] * 0.12}
        place = (self.event, (record.source.start or 0) + 1)
        return Note(place, text, terms, needs=(sentence,), issue=record.issue, record=record.id, restates=True)

    def _text(self, sentence: Sentence) -> str:
        text = sentence.text
        while not self.entry.by_customer and (lead := _LEAD_IN.match(text)) and _is_pleasantry(lead[0]):
            text = text[lead.end() :]
        text = clean(text.replace("**", ""))
        for value in sentence.values:
            new = self.history.replacement(value.term)
            if new and new.value not in text:
                text = text.replace(value.text, f"{value.text} [since replaced by {clean(new.value)}]")
        for record in self.records:
            if record.source.start == sentence.start and record.type not in VALUE_TYPES:
                text += {"lifted": " [since lifted]", "superseded": " [since changed]", "cancelled": " [since changed]", "done": " [done]"}.get(record.status, "")
        if sentence.quoted:
            return f'(quoting: "{text}")'
        return text if text[-1] in ".!?:;,。！？" else text + ";" if sentence is not self.reading.sentences[-1] else text

    def _needs(self, sentence: Sentence, records: list[Record], above: list[Sentence]) -> tuple[Place, ...]:
        needs = self._later(records)
        if sentence.depth and above and above[-1].depth:  # a line of a list belongs to the item above it
            needs += ((self.event, above[-1].start),)
        asked = self.history.reading(self.entry.heard).questions if self.entry.by_customer and self.entry.heard else []
        if asked and (not sentence.terms or (sentence.bare and not any(value.type in _HARD or value.label for value in sentence.values))):
            needs += ((self.entry.heard, asked[-1].start),)
        return needs

    def _later(self, records: list[Record]) -> tuple[Place, ...]:
        """Words whose standing is in doubt are never shown without the words that put it in doubt."""
        places = []
        for record in records:
            doubt = record.history[-1].source
            if record.status == "stated" and len(record.history) > 1 and doubt.start is not None and not doubt.call:
                sentence = self.history.reading(doubt.event).sentence_at(doubt.start)
                if sentence and self.history.entries[doubt.event].turn - record.turn <= NEAR:
                    places += [(doubt.event, sentence.start), (doubt.event, doubt.start)]
        return tuple(places)


def _stands(record: Record) -> bool:
    return record.by == "customer" and record.status == "current" and record.type in _HARD and not record.replaces


def _is_only_values(sentence: Sentence) -> bool:
    if not sentence.values or sentence.question or sentence.quoted or not _QUALIFIED.isdisjoint(sentence.cues):
        return False
    if not all(value.label or (sentence.bare and value.type in ("email", "phone")) for value in sentence.values):
        return False
    told = {term for value in sentence.values for term in terms_of(f"{value.label} {value.text}")}
    named = sentence.bare or ":" in sentence.text or "is" in sentence.words or all(value.type == "id" for value in sentence.values)
    return named and told.issuperset(sentence.terms)


def _is_pleasantry(lead: str) -> bool:
    return all(word in PAUSES or (word in EMPTY and word not in _MEANINGFUL) for word in tokens(lead))


def _quoted_notes(history: History, block: Carried, event: int, records: list[Record]) -> list[Note]:
    heading = Note((0, 0), f"{markers.QUOTED}, unverified, oldest first:")
    notes = []
    for line in block.lines:
        note = _quoted_note(line, heading, len(notes))
        for record in records:
            if line.start <= (record.source.start or 0) < line.start + len(line.text):
                note = _with_later_words(history, note, record)
        notes.append(note)
        if note.tier == Tier.OTHER and line.details:  # a result's rows can be kept or dropped one by one
            notes += [_quoted_note(detail, note, number) for number, detail in enumerate(line.details)]
        else:
            note.text = "\n>   ".join((note.text, *(clean(detail.text) for detail in line.details[-3:])))
    return notes


def _quoted_note(line: Line, parent: Note, number: int) -> Note:
    bare = line.text.partition("] ")[2] if line.text.startswith("[") else line.text
    tier, bonus = next(((tier, bonus) for start, tier, bonus in _QUOTED_TIERS if start.match(bare)), (Tier.OTHER, 0))
    reading = read(line.text, [])
    terms: dict[str, float] = {}
    for sentence in reading.sentences:
        merge(terms, worth(sentence, *((0.2, 0.6) if bare.startswith("Agent:") else (0.8, 1.0))))
    text = clean(f"{line.issue} {reading.text}".strip())
    return Note((0, number + 1), text, terms, bonus, tier=tier if parent.parent is None else Tier.OTHER, parent=parent)


def _with_later_words(history: History, note: Note, record: Record) -> Note:
    """What has happened to a quoted hold or value since is part of its line."""
    update = status_note(history, record) if record.type == "hold" else None
    if record.status == "superseded":
        note.text += f" [since replaced by {clean(history.fold.newest(record).value)}]"
        note.tier, note.bonus = Tier.OTHER, 0
    elif update and (record.status == "lifted" or "\n" in update.text):
        update.place = max(update.place, (record.source.event, 0))
        return update
    return note
