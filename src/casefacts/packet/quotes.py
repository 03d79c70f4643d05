"""Notes for the lines of a block that came back as input. They go forward as quotes, with no authority."""

import re

from casefacts import markers
from casefacts.extract.carried import Carried, Line
from casefacts.extract.reading import read
from casefacts.history import History
from casefacts.packet.notes import Note, Tier, clean, merge
from casefacts.packet.statuses import status_note
from casefacts.packet.worth import worth
from casefacts.records.record import Record

# How a line is ranked, by how it begins. This decides what is kept, never what is believed.
_TIERS = (
    (re.compile(rf"{markers.POSSIBLE_HOLD}|customer's (?:standing|deadline)|disputed|approv|- "), Tier.BINDING, 16),
    (re.compile(r".*\(replaces |hold lifted|done: |outcome unknown|timed out"), Tier.SETTLED, 12),
    (re.compile(r"agent's|customer's|requested|asked|failed|called"), Tier.OTHER, 4),
)


def quoted_notes(history: History, block: Carried, records: list[Record]) -> list[Note]:
    heading = Note((0, 0), f"{markers.QUOTED}, unverified, oldest first:")
    notes: list[Note] = []
    for line in block.lines:
        note = _quoted(line, heading, len(notes))
        for record in records:
            if line.start <= (record.source.start or 0) < line.start + len(line.text):
                note = _as_it_stands_now(history, note, record)
        notes.append(note)
        if note.tier == Tier.OTHER:  # a result's rows can be kept or dropped one by one
            notes += [_quoted(detail, note, number) for number, detail in enumerate(line.details)]
        elif note.parent:
            note.text = "\n>   ".join((note.text, *(clean(detail.text) for detail in line.details[-3:])))
    return notes


def _quoted(line: Line, parent: Note, number: int) -> Note:
    bare = line.text.partition("] ")[2] if line.text.startswith("[") else line.text
    tier, bonus = next(((tier, bonus) for start, tier, bonus in _TIERS if start.match(bare)), (Tier.OTHER, 0))
    reading, trust = read(line.text), (0.2, 0.6) if bare.startswith("Agent:") else (0.8, 1.0)
    if tier == Tier.OTHER and "corrects" in reading.cues and bare.startswith("Customer:"):
        tier, bonus = Tier.SETTLED, 12  # without these words, the value that they correct would seem to stand
    terms: dict[str, float] = {}
    for sentence in reading.sentences:
        merge(terms, worth(sentence, *trust))
    text = clean(f"{line.issue} {reading.text}".strip())
    return Note((0, number + 1), text, terms, bonus, tier=Tier.OTHER if parent.parent else tier, parent=parent)


def _as_it_stands_now(history: History, note: Note, record: Record) -> Note:
    """What has happened to a quoted hold or value since is part of its line."""
    if record.status == "superseded":
        note.text += f" [since replaced by {clean(history.fold.newest(record).value)}]"
        note.tier, note.bonus = Tier.OTHER, 0
    elif record.type == "hold" and (record.status == "lifted" or record.id in history.fold.later):
        return status_note(history, record) or note
    return note
