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
from casefacts.packet.terms import Terms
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
    tokens: int
    records_left_out: list[str]
    rows: list[tuple[int, int, int]]  # event, rows shown, rows in all
    promise: dict[int, float]  # by event: the best that any of its notes had to offer

    @property
    def text(self) -> str:
        return f"{self.facts}\n{self.story}" if self.story else self.facts


@dataclass(slots=True)
class Visible:
    """What stays in the request beside the snapshot."""

    events: set[int]
    partly: dict[int, str]  # of those, the text that is left of each shortened one
    omits: bool  # whether anything at all is left out


def least_tokens(meter: Meter, terms: Terms) -> int:
    """The cost of a block with nothing in it but what must be."""
    return meter.count(render.write(_declared(terms), _opening(terms, omits=True), {}, terms.numbering)[0]) + 2


def take(pool: Pool, candidates: Candidates, terms: Terms, visible: Visible, room: int) -> Snapshot:
    history, meter, terse = pool.history, pool.meter, terms.numbering == "none"
    # The block also states what the kept turns say, but not what the model is about to read for the first time.
    unread = history.head + 1 if terms.always_block else history.newest_user
    whole = visible.events - visible.partly.keys()
    notes = [n for n in candidates.notes if n.place[0] not in whole or (n.restates and n.place[0] < unread)]
    told = pool.values_in(whole)
    for note in (note for note in notes if note.place[0] in visible.partly):
        told.update(term for term in note.terms if term[1:] in visible.partly[note.place[0]])
    opening, declared = _opening(terms, visible.omits), _declared(terms)
    frame = render.write(declared, opening + _days(history, notes), {}, terms.numbering)[0] + markers.wrap(
        markers.SUMMARY, []
    ) * (not terse)
    choice = Choice(candidates, notes, told, _NUMBER_COSTS[terms.numbering], weights.TERSE_NARRATIVE if terse else 1.0)
    chosen = choice.fill(room - meter.count(frame) - 2)
    issues = _issue_headings(history, chosen)
    while True:  # the sum of the parts is only a forecast, so the whole is counted
        kept = set(chosen)
        left_out = [note for note in notes if note.tier < Tier.OTHER and note not in kept]
        mark = [f"({len(left_out)} more holds, corrections or actions did not fit.)"] if left_out and chosen else []
        facts, story = render.write(
            [*declared, *chosen], [*opening, *_days(history, chosen), *mark], issues, terms.numbering
        )
        tokens = meter.count(f"{facts}\n{story}".rstrip()) + 2
        excess = float(tokens - room)
        if excess <= 0 or not chosen:
            break
        while chosen and (excess > 0 or _is_bare_heading(chosen[-1])):
            excess -= chosen.pop().cost
    rows = [counted for counted in render.rows_shown(chosen) if counted[0] not in visible.partly]
    return Snapshot(facts, story, tokens, [note.record for note in left_out if note.record], rows, choice.promise)


def _opening(terms: Terms, omits: bool) -> list[str]:
    preamble = markers.PREAMBLE
    if terms.numbering != "none":
        preamble += ", numbered in order" + "; the rest is left out" * omits
    if terms.recall and omits:
        preamble += f". {RECALL} gives any of them in full, by number or by search"
    return [preamble + "." + " Lines with a dash are the application's own records." * bool(terms.declared)]


def _declared(terms: Terms) -> list[Note]:
    return [
        Note((-1, n), f"- {line.text}", tier=Tier.DECLARED, issue=line.issue) for n, line in enumerate(terms.declared)
    ]


def _is_bare_heading(note: Note) -> bool:
    return note.parent is None and not note.record and not note.terms


def _issue_headings(history: History, notes: list[Note]) -> dict[str, str]:
    """An order whose id was corrected goes under the right id."""
    headings = {}
    for issue in {note.issue for note in notes if note.issue}:
        first = history.fold.issues.get(issue)
        headings[issue] = history.fold.newest(first).value if first and first.value == issue else issue
    return headings


def _days(history: History, notes: list[Note]) -> list[str]:
    """When each run of numbers was said, in a case that has gone on for more than one sitting."""
    if not history.pauses:
        return []
    days: dict[str, int] = {}
    for event in sorted(({note.place[0] for note in notes} | {history.newest_user}) & history.entries.keys()):
        days.setdefault(f"{datetime.fromtimestamp(history.entries[event].at, UTC):%a %Y-%m-%d}", event)
    runs = "; ".join(f"from {event}, {day}" for day, event in list(days.items())[-_MOST_DAYS:])
    return [f"(Dates, UTC: {runs})"]
