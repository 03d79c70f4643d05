"""Notes for what was said in one message: its status lines, its labelled values, and its sentences for the story."""

import re

from casefacts import markers
from casefacts.extract.carried import Carried, Line
from casefacts.extract.facts import NEAR, VALUE_TYPES
from casefacts.extract.reading import Reading, Sentence, read
from casefacts.extract.values import Value
from casefacts.history import Entry, History
from casefacts.language.words import EMPTY, PAUSES, term_of, terms_of, tokens
from casefacts.packet import weights
from casefacts.packet.notes import Note, Place, Tier, clean, merge
from casefacts.packet.statuses import label_of, status_note
from casefacts.packet.worth import value_worth, worth
from casefacts.records.record import Record

_LEAD_IN = re.compile(r"[^,:!]{1,60}[,:!] (?=\S)")
_MEANINGFUL = frozenset({"no", "not", "dont", "cant", "if", "unless", "maybe", "nope", "never", "wont", "when", "once", "before", "after", "until"})  # fmt: skip
_PLEASE_CONFIRM = re.compile(
    r"(?i)(?:(?:please|kindly|can you|could you|just to|let me|to) ){0,2}(?:confirm|verify)(?: that| if)? (?=\S)"
)
_YOU = frozenset({"you", "your", "youre", "youll"})
_WORD = re.compile(r"\S+")
_TURNS_SENSE = frozenset(
    {"negation", "unsure", "later", "guesses", "offers", "corrects", "changes", "prohibits", "pauses", "approval"}
)
_HARD = frozenset({"id", "amount", "email", "phone", "address", "date", "time", "percent", "url"})
_QUALIFIED = frozenset({"negation", "unsure", "later", "corrects", "adds", "prohibits", "guesses", "cites"})
# How a line that comes back in a block is ranked, by how it begins. This decides what is kept, never what is believed.
_QUOTED_TIERS = (
    (re.compile(rf"{markers.POSSIBLE_HOLD}|customer's (?:standing|deadline)|disputed|approv"), Tier.BINDING, 16),
    (re.compile(r".*\(replaces |hold lifted|done: |outcome unknown"), Tier.SETTLED, 12),
    (re.compile(r"(?:agent's|customer's|requested|asked|failed|called)"), Tier.OTHER, 4),
)


def is_idle(history: History, entry: Entry) -> bool:
    """A customer's message that answers nothing, sets no tool going, and leaves no value or request behind."""
    reply = history.entries.get(entry.answered_in)
    if reply is not None and (reply.after_tools or reply.message.calls):
        return False
    reading = history.reading(entry.message.event)
    records = history.fold.of_event.get(entry.message.event, ())
    if any(
        _is_hard(record) or record.type in ("request", "preference") or record.kind == "constraint"
        for record in records
    ):
        return False
    asked = bool(entry.heard and history.reading(entry.heard).questions)
    return not asked or (
        all(sentence.question or not sentence.terms for sentence in reading.sentences) and "yes" not in reading.cues
    )


def is_aside(history: History, entry: Entry) -> bool:
    """An idle message that asks something: a side question, which matters little once it is answered."""
    return is_idle(history, entry) and any(
        sentence.question for sentence in history.reading(entry.message.event).sentences
    )


def _is_hard(record: Record) -> bool:
    return record.type in _HARD and record.value.lower() not in ("today", "tonight", "yesterday")


def speech_notes(history: History, entry: Entry, reply: Entry | None) -> list[Note]:
    """`reply` is the other side's next message, if it has come."""
    event = entry.message.event
    records = [record for record in history.fold.of_event.get(event, ()) if record.by in ("customer", "agent")]
    notes = _quoted_notes(history, entry.block, event, records) if entry.block else []
    notes += [Note((event, -1), _attachment(item.kind, item.name), bonus=4) for item in entry.message.attachments[:8]]
    own_from = entry.block.end if entry.block else 0
    records = [record for record in records if (record.source.start or 0) >= own_from]
    lines = [
        (record, note) for record in records if _wants_line(history, record) and (note := status_note(history, record))
    ]
    notes += [note for _, note in lines]
    quoted = {record.value for record, _ in lines if record.type not in VALUE_TYPES}
    return notes + _Story(history, entry, reply, records, quoted).notes()


def _attachment(kind: str, name: str) -> str:
    return f'attached {kind}: "{clean(name[:80])}"' if name else f"attached {kind}"


def _wants_line(history: History, record: Record) -> bool:
    """With no tool anywhere in the case, nothing could be on record, so a request's own words serve better."""
    return record.type != "request" or record.replaces is not None or record.status != "open" or history.uses_tools


class _Story:
    def __init__(
        self, history: History, entry: Entry, reply: Entry | None, records: list[Record], quoted: set[str]
    ) -> None:
        self.history, self.entry, self.reply, self.records, self.quoted = history, entry, reply, records, quoted
        self.event = entry.message.event
        self.reading = history.reading(self.event)
        answer = history.reading(reply.message.event) if reply and not entry.by_customer else None
        self.accepted = answer is not None and _accepts(answer, self.reading)
        self.agreed = self.accepted and (
            "reads_back" in self.reading.cues or _repeats_the_customer(history, self.reading)
        )
        speaker = "Customer:" if entry.by_customer else "Agreed:" if self.agreed else "Agent:"
        self.speaker = Note((self.event, -1), speaker, section="story")
        self.values = Note((self.event, -1), "" if entry.by_customer else "agent said")
        self.reports = not entry.by_customer and entry.after_tools and _follows_an_action(history, entry)
        self.crowd = sum(len(sentence.values) for sentence in self.reading.sentences)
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
        return (weights.ASIDE_WORDS, weights.ASIDE_VALUES) if is_aside(self.history, self.entry) else (1.0, 1.0)

    def _agent_trust(self) -> tuple[float, float]:
        """The agent's words count when they report a tool, or when the customer agrees to them."""
        history, entry = self.history, self.entry
        if self.agreed:
            return weights.AGREED_WORDS, weights.AGREED_VALUES
        if self.accepted:
            return weights.AGENT_WORDS, weights.ACCEPTED_VALUES
        if entry.after_tools:
            return weights.REPORT_WORDS, weights.REPORT_VALUES
        if entry.heard and is_idle(history, history.entries[entry.heard]) and not self.reading.questions:
            return weights.ASIDE_REPLY_WORDS, weights.ASIDE_REPLY_VALUES
        return weights.AGENT_WORDS, weights.AGENT_VALUES

    def _is_answer(self, sentence: Sentence) -> bool:
        return self.entry.by_customer and bool(sentence.cues & {"yes", "no"}) and sentence is self.reading.sentences[0]

    def _sentence(self, sentence: Sentence, above: list[Sentence]) -> list[Note]:
        records = [record for record in self.records if sentence.start <= (record.source.start or 0) < sentence.end]
        words, values = self.trust
        if sentence.quoted:
            words, values = words * 0.2, values * 0.5
        elif sentence.question and not self.entry.by_customer:
            words *= 0.5
        if not self.entry.by_customer and not self.agreed:
            values /= max(1.0, self.crowd / weights.CROWD) ** weights.LISTED
            if (
                self.crowd <= 2
                and (not _YOU.isdisjoint(sentence.words) or "remedy" in sentence.cues)
                and any(value.type in ("id", "amount") for value in sentence.values)
            ):
                values = max(values, weights.YOURS)
        names = 1.0 if self.entry.by_customer or self.agreed else weights.AGENT_NAMES
        terms = worth(sentence, words, values, names)
        facts = [record for record in records if record.type in VALUE_TYPES]
        for record in facts:
            if record.status == "superseded":
                terms = {
                    term: weight for term, weight in terms.items() if term not in _terms_of_value(sentence, record)
                }
        labelled = self._labelled(sentence, records, terms)
        if labelled and _says_only(sentence):
            return labelled
        note = Note(
            (self.event, sentence.start), self._text(sentence), terms, section="story", parent=self.speaker, joint=" "
        )
        note.needs = self._needs(sentence, records, above)
        if self.entry.by_customer and not sentence.quoted:
            note.bonus = self._bonus(sentence, records)
            note.decides = float(
                bool(sentence.terms) and not is_idle(self.history, self.entry) and not (labelled and sentence.bare)
            )
        elif self.reports and sentence in self.reading.sentences[:2] and not sentence.question:
            note.bonus = weights.REPORT
        elif self.agreed and not sentence.question and (sentence.values or sentence.depth):
            note.decides = min(1.0, 3 / len(self.reading.sentences))
        listed = {other.place[1] for other in labelled}
        notes = [note, *labelled]
        notes += [
            self._restated(record, note.place)
            for record in facts
            if _stands(record) and record.source.start not in listed
        ]
        if " [" not in note.text and len(labelled) < len(sentence.values) and (gist := _gist(sentence)):
            text = clean(gist.text.replace("**", ""))
            text = "…" * (gist.start > sentence.start) + text + "…" * (gist.end < sentence.end)
            kept = {term: terms[term] for term in worth(gist) if term in terms}
            note.short = Note(note.place, text, kept, section="story", parent=self.speaker, joint=" ", needs=note.needs)
            notes.append(note.short)
        return notes

    def _bonus(self, sentence: Sentence, records: list[Record]) -> float:
        if any(record.type in ("request", "preference") and record.status != "done" for record in records):
            return weights.WISH
        if not sentence.terms:  # a bare yes or no is worth what its question is
            return 0.3
        return 0.0 if sentence.question else weights.STATEMENT * self.trust[0]

    def _labelled(self, sentence: Sentence, records: list[Record], terms: dict[str, float]) -> list[Note]:
        """A value that its sentence simply gives is shorter, and plainer, as `label: value`."""
        if sentence.quoted or not sentence.values:
            return []
        notes = []
        qualified = sentence.question or not _QUALIFIED.isdisjoint(sentence.cues)
        for value in (
            [value for value in sentence.values if value.label.endswith("name") and " " in value.text]
            if qualified
            else sentence.values
        ):
            plain = sentence.bare and value.type in ("email", "phone", "address", "id")
            if (plain or (value.named and value.label)) and value.sense in terms and not self._replacement(value):
                if not self.entry.by_customer and (
                    value.type != "id" or sentence.depth or "your" not in sentence.words or not value.label
                ):
                    continue
                text = f"{label_of(value.type, value.label)}: {clean(value.text)}"
                own = {
                    term: terms.get(term, 0.0)
                    for term in worth(sentence.part(value.start - sentence.start, value.end - sentence.start))
                }
                own |= dict.fromkeys(terms_of(value.label), 0.0)
                note = Note(
                    (self.event, value.start),
                    text,
                    own,
                    parent=self.values,
                    joint="; ",
                    restates=self.entry.by_customer,
                )
                note.needs = self._later(records)
                notes.append(note)
        if notes and self.values.issue is None:
            self.values.issue = next((record.issue for record in records if record.issue), None)
        return notes if not notes or len(notes) == len(sentence.values) or not _says_only(sentence) else []

    def _replacement(self, value: Value) -> Record | None:
        return self.history.replacement(value, self.event)

    def _restated(self, record: Record, sentence: Place) -> Note:
        """With room to spare, a value from the story is listed in the block as well."""
        text = f"{label_of(record.type, record.key)}: {clean(record.value)}"
        terms = {"listed" + term_of(record.value): value_worth(record.type, record.value) * 0.1}
        place = (self.event, (record.source.start or 0) + 1)
        return Note(place, text, terms, needs=(sentence,), issue=record.issue, record=record.id, restates=True)

    def _text(self, sentence: Sentence) -> str:
        text = sentence.text
        while not self.entry.by_customer and (lead := _LEAD_IN.match(text)) and _is_pleasantry(lead[0]):
            text = text[lead.end() :]
        if self.agreed and (asks := _PLEASE_CONFIRM.match(text)):
            text = "…" + text[asks.end() :]
        text = clean(text.replace("**", ""))
        for value in sentence.values:
            new = self._replacement(value)
            if new and new.value not in text:
                text = text.replace(value.text, f"{value.text} [since replaced by {clean(new.value)}]")
        for record in self.records:
            if record.source.start == sentence.start and record.type not in VALUE_TYPES:
                text += {
                    "lifted": " [since lifted]",
                    "superseded": " [since changed]",
                    "cancelled": " [since changed]",
                    "done": " [done]",
                }.get(record.status, "")
        if sentence.quoted:
            return f'(quoting: "{text}")'
        return (
            text if text[-1] in ".!?:;,。！？" else text + ";" if sentence is not self.reading.sentences[-1] else text
        )

    def _needs(self, sentence: Sentence, records: list[Record], above: list[Sentence]) -> tuple[Place, ...]:
        needs = self._later(records)
        if sentence.depth and above and above[-1].depth:  # a line of a list belongs to the item above it
            needs += ((self.event, above[-1].start),)
        asked = self.history.reading(self.entry.heard).questions if self.entry.by_customer and self.entry.heard else []
        if asked and (
            not sentence.terms
            or (
                sentence.bare
                and not any(
                    value.type in _HARD or value.label or (value.type == "name" and " " in value.text)
                    for value in sentence.values
                )
            )
        ):
            needs += ((self.entry.heard, asked[-1].start),)
        return needs

    def _later(self, records: list[Record]) -> tuple[Place, ...]:
        """Words whose standing is in doubt are never shown without the words that put it in doubt."""
        places = []
        for record in records:
            doubt = record.history[-1].source
            person = (
                record.type == "name"
                and "name" in (record.key or "").lower()
                and record.id not in self.history.fold.later
            )
            if (
                record.status == "stated"
                and len(record.history) > 1
                and not person
                and doubt.start is not None
                and not doubt.call
            ):
                sentence = self.history.reading(doubt.event).sentence_at(doubt.start)
                if sentence and self.history.entries[doubt.event].turn - record.turn <= NEAR:
                    places += [(doubt.event, sentence.start), (doubt.event, doubt.start)]
        return tuple(places)


def _follows_an_action(history: History, entry: Entry) -> bool:
    """The agent's account of an action, or of a failure, says in plain words what the call means to the customer."""
    calls = history.fold.recent("tool", "call", "approval", "lookup")
    return any(record.turn == entry.turn for record in calls)


def _repeats_the_customer(history: History, proposal: Reading) -> bool:
    """A read-back, in any words or language: several values, of which the customer gave at least one."""
    values = [value for sentence in proposal.sentences for value in sentence.values]
    return (
        1 < len(values) < 10
        and any(("customer", value.term) in history.fold.said for value in values)
        and "reports" not in proposal.cues
    )


def _accepts(answer: Reading, proposal: Reading) -> bool:
    """A plain yes to a message that put values forward and asked about nothing else."""
    own = answer.own
    if (
        not own
        or "yes" not in own[0].cues
        or answer.cues & {"corrects", "hesitates", "no", "changes"}
        or "but" in own[0].words
    ):
        return False
    return any(sentence.values for sentence in proposal.sentences) and "else" not in proposal.sentences[-1].words


def _gist(sentence: Sentence) -> Sentence | None:
    """A sentence cut down to its values and the words that lead up to them, where no cut word could turn its sense."""
    if (
        not sentence.values
        or sentence.quoted
        or sentence.cues & _TURNS_SENSE
        or not _MEANINGFUL.isdisjoint(sentence.words)
    ):
        return None
    if not sentence.english:
        return None
    text, first, last = (
        sentence.text,
        sentence.values[0].start - sentence.start,
        sentence.values[-1].end - sentence.start,
    )
    before = [word for word in _WORD.finditer(text, 0, first) if terms_of(word[0])]
    start = before[-1].start() if before else first
    if len(before) > 1 and before[-2].end() + 4 >= start and text[before[-2].end() - 1].isalpha():
        start = before[-2].start()
    after = [word for word in _WORD.finditer(text, last) if terms_of(word[0])]
    end = len(text) if len(text[last:].split()) <= 3 else after[0].end() if after and not before else last
    return sentence.part(start, end) if len(f"{text[:start]} {text[end:]}".split()) >= 4 else None


def _terms_of_value(sentence: Sentence, record: Record) -> set[str]:
    return {
        term for value in sentence.values if value.start == record.source.start for term in (value.term, value.sense)
    }


def _stands(record: Record) -> bool:
    return record.by == "customer" and record.status == "current" and _is_hard(record) and not record.replaces


def _says_only(sentence: Sentence) -> bool:
    """Whether the sentence holds nothing but its values and their labels."""
    return sentence.terms.keys() <= {
        term for value in sentence.values for term in terms_of(f"{value.label} {value.text}")
    }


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
    reading = read(line.text)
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
