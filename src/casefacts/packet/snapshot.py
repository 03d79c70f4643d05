"""The facts block and the story for one rebuild, within the room that the turns leave."""

from dataclasses import dataclass
from datetime import UTC, datetime

from casefacts import markers
from casefacts.history import History
from casefacts.packet import render, weights
from casefacts.packet.choose import Choice
from casefacts.packet.meter import Meter
from casefacts.packet.notes import Note, Tier
from casefacts.packet.pool import Candidates, Pool
from casefacts.wire.tools import RECALL

_NUMBER_COSTS = {
    "all": {"facts": 2.0, "story": 2.0},
    "sparse": {"facts": 3.5, "story": 0.0},
    "none": {"facts": 0.0, "story": 0.0},
}
_MOST_DAYS = 6


@dataclass(slots=True)
class Snapshot:
    facts: str
    story: str
    records_left_out: list[str]
    rows: list[tuple[int, int, int]]  # event, rows shown, rows in all

    @property
    def text(self) -> str:
        return f"{self.facts}\n{self.story}" if self.story else self.facts


def opening(declared: list[str], recall: bool, omits: bool, numbering: render.Numbering) -> list[str]:
    preamble = markers.PREAMBLE + (
        "." if numbering == "none" else f", numbered in order{'; the rest is left out' * omits}."
    )
    if recall and omits:
        preamble += f" {RECALL} gives any of them in full, by number or by search."
    return [preamble, *declared]


def frame_cost(meter: Meter, lines: list[str]) -> int:
    return meter.count(markers.wrap(markers.FACTS, lines)) + 2


def take(
    pool: Pool,
    candidates: Candidates,
    visible: set[int],
    partly: dict[int, str],
    lines: list[str],
    room: int,
    numbering: render.Numbering,
    restate_all: bool,
) -> Snapshot:
    """`visible` are the events that stay in the request whole, and `partly` gives the text of those that stay shortened."""
    history, meter = pool.history, pool.meter
    newest = history.head + 1 if restate_all else history.newest_user
    notes = [
        note
        for note in candidates.notes
        if note.place[0] not in visible or note.place[0] in partly or (note.restates and note.place[0] < newest)
    ]
    told = {
        term
        for event in visible - partly.keys()
        if event in pool.items
        for term in pool.items[event].mentions
        if term[0] == "="
    }
    told |= {
        term
        for event in visible - partly.keys()
        if event in pool.items
        for result in pool.items[event].results
        for term in result.index
        if term[0] == "="
    }
    told |= {
        term for note in notes if note.place[0] in partly for term in note.terms if term[1:] in partly[note.place[0]]
    }
    issues = _issue_headings(history, notes)
    fixed = frame_cost(meter, [*lines, *_days(history, notes)]) + meter.count(markers.wrap(markers.SUMMARY, [])) * (
        numbering != "none"
    )
    choice = Choice(
        candidates, notes, told, _NUMBER_COSTS[numbering], weights.TERSE_NARRATIVE if numbering == "none" else 1.0
    )
    chosen = choice.fill(room - fixed)
    pool.forget(choice.promise, min(visible, default=history.head), room)
    while True:
        kept = set(chosen)
        left_out = [note for note in notes if note.tier < Tier.OTHER and note not in kept]
        mark = [f"({len(left_out)} more holds, corrections or actions did not fit.)"] if left_out and chosen else []
        facts, story = render.write(chosen, [*lines, *_days(history, chosen), *mark], issues, numbering)
        rows = [
            (note.place[0], render.rows_shown(note, chosen), note.rows)
            for note in chosen
            if note.rows and not note.parent and note.place[0] not in partly
        ]
        snapshot = Snapshot(
            facts, story, [note.record for note in left_out if note.record], [row for row in rows if row[1] < row[2]]
        )
        excess: float = meter.count(snapshot.text) + 2 - room
        if excess <= 0 or not chosen:
            return snapshot
        while chosen and (excess > 0 or _is_bare_heading(chosen[-1])):
            excess -= chosen.pop().cost


def _is_bare_heading(note: Note) -> bool:
    return note.parent is None and not note.record and not note.terms


def _issue_headings(history: History, notes: list[Note]) -> dict[str, str]:
    """An order whose id was corrected goes under the right id."""
    headings = {}
    for issue in {note.issue for note in notes if note.issue}:
        first = history.fold.issues.get(issue)
        names_it = first is not None and first.value == issue
        headings[issue] = history.fold.newest(first).value if first and names_it else issue
    return headings


def _days(history: History, notes: list[Note]) -> list[str]:
    """When each run of numbers was said, in a case that has gone on for more than one sitting."""
    if not history.pauses:
        return []
    events = sorted({note.place[0] for note in notes if note.place[0]} | {history.newest_user or history.head})
    days: dict[str, int] = {}
    for event in events:
        if event in history.entries:
            days.setdefault(datetime.fromtimestamp(history.entries[event].at, UTC).strftime("%a %Y-%m-%d"), event)
    return [
        f"({markers.DATES} "
        + "; ".join(f"from {event}, {day}" for day, event in list(days.items())[-_MOST_DAYS:])
        + ")"
    ]
