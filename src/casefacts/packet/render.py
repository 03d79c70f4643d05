"""Writes the chosen notes as the facts block and the story. Code does all the writing; nothing is paraphrased."""

from collections import defaultdict
from collections.abc import Mapping

from casefacts import markers
from casefacts.packet.notes import Note, clean


def write(notes: list[Note], opening: list[str], issues: Mapping[str, str]) -> tuple[str, str]:
    """The block and the story. `issues` gives the heading for each issue id."""
    under = _children(notes)
    tops = sorted((note for note in notes if note.parent is None), key=lambda note: note.place)
    facts = [note for note in tops if note.section == "facts"]
    headings = dict.fromkeys(issues[note.issue] for note in facts if note.issue in issues and note.issue)
    groups: dict[str, list[str]] = {"": [], **{heading: [] for heading in headings}}
    for note in facts:
        heading = issues.get(note.issue or "", "") if len(headings) > 1 else ""
        groups[heading] += _lines(note, under)
    lines = [*opening, *groups.pop("")]
    for heading, group in groups.items():
        lines += [f"[{clean(heading)}]", *group] if group else []
    story = [line for note in tops if note.section == "story" for line in _lines(note, under)]
    return markers.wrap(markers.FACTS, lines), markers.wrap(markers.SUMMARY, story) if story else ""


def write_rows(top: Note, notes: list[Note]) -> list[str]:
    """One result on its own, with no heading."""
    under = _children(notes)
    fields = _line(top, under).removeprefix(top.text).removeprefix(" → ")
    return [*([fields] if fields else []), *_details(top, under, "")]


def rows_shown(top: Note, notes: list[Note]) -> int:
    return _count(top, _children(notes))


def _children(notes: list[Note]) -> dict[Note, list[Note]]:
    under: dict[Note, list[Note]] = defaultdict(list)
    for note in sorted(notes, key=lambda note: note.place):
        if note.parent:
            under[note.parent].append(note)
    return under


def _lines(top: Note, under: dict[Note, list[Note]]) -> list[str]:
    if top.place[0] == 0:  # lines from an earlier block, which have no number in this case
        return [top.text, *_details(top, under, "> ")]
    line = f"{top.place[0]}. {_line(top, under)}"
    if top.rows and (shown := _count(top, under)) < top.rows:
        line += f" ({shown} of {top.rows} rows)"
    return [line, *_details(top, under, "  ")]


def _line(note: Note, under: dict[Note, list[Note]]) -> str:
    text, first = note.text, True
    for child in under.get(note, ()):
        if child.joint is not None:
            joint = ", " if child.joint == " → " and not first else child.joint if text else ""
            text, first = text + joint + child.text, False
    return text


def _details(note: Note, under: dict[Note, list[Note]], indent: str) -> list[str]:
    rows = (child for child in under.get(note, ()) if child.joint is None)
    return [line for row in rows for line in (indent + _line(row, under), *_details(row, under, indent + "  "))]


def _count(note: Note, under: dict[Note, list[Note]]) -> int:
    return sum(child.rows + _count(child, under) for child in under.get(note, ()))
