"""Writes the chosen notes as the facts block and the story. Code does all the writing; nothing is paraphrased."""

import re
from collections import defaultdict
from collections.abc import Mapping

from casefacts import markers
from casefacts.packet.notes import Note, Tier, clean
from casefacts.packet.terms import Numbering

_NUMBER = re.compile(r"^( *)\d+\. ", re.MULTILINE)


def write(notes: list[Note], opening: list[str], issues: Mapping[str, str], numbering: Numbering) -> tuple[str, str]:
    """The block and the story. `issues` gives the id under which each issue is grouped."""
    under = _children(notes)
    tops = sorted((note for note in notes if note.parent is None), key=lambda note: note.place)
    facts = [note for note in tops if note.section == "facts"]
    groups: dict[str, list[Note]] = defaultdict(list)
    for note in facts:
        groups[issues.get(note.issue, note.issue) if note.issue else ""].append(note)
    # With one issue there is nothing to tell apart, and a lone line that names its issue needs no heading.
    several = len(groups.keys() - {""}) > 1 or any(note.issue and note.tier == Tier.DECLARED for note in facts)
    headed = {
        issue: own
        for issue, own in groups.items()
        if several and issue and (own[1:] or issue not in _line(own[0], under))
    }
    under_a_heading = {note for own in headed.values() for note in own}
    lines = [*opening, *(line for note in facts if note not in under_a_heading for line in _lines(note, under))]
    for issue, own in headed.items():
        lines += [f"[about {clean(issue)}]", *(line for note in own for line in _lines(note, under))]
    story: list[str] = []
    follows_the_story, asked = False, 0
    for note in tops:
        if note.section == "story":
            line = _lines(note, under)[0]
            if numbering != "all" and asked and not note.text.startswith("Customer") and note.place[0] - asked > 2:
                story.append("…")  # or it would read as the answer to the line above
            asked = note.place[0] if note.text.startswith("Customer") else 0
            story.append(
                _NUMBER.sub(r"\1", line)
                if numbering == "none" or (numbering == "sparse" and follows_the_story)
                else line
            )
        follows_the_story = note.section == "story"
    if numbering == "none":
        lines, story = [*(_NUMBER.sub(r"\1", line) for line in lines), *story], []
    return markers.wrap(markers.FACTS, lines), markers.wrap(markers.SUMMARY, story) if story else ""


def write_rows(top: Note, notes: list[Note]) -> list[str]:
    """One result on its own, with no heading."""
    under = _children(notes)
    fields = _line(top, under).removeprefix(top.text).removeprefix(" → ")
    return [*([fields] if fields else []), *_details(top, under, "")]


def rows_shown(notes: list[Note]) -> list[tuple[int, int, int]]:
    """For each result that is not shown in full: its event, the rows shown, and the rows that it has."""
    under = _children(notes)
    counts = ((note.place[0], _count(note, under), note.rows) for note in notes if note.rows and not note.parent)
    return [counted for counted in counts if counted[1] < counted[2]]


def _children(notes: list[Note]) -> dict[Note, list[Note]]:
    under: dict[Note, list[Note]] = defaultdict(list)
    outgrown = {note.short for note in notes}
    for note in sorted(notes, key=lambda note: note.place):
        if note.parent and note not in outgrown:
            under[note.parent].append(note)
    return under


def _lines(top: Note, under: dict[Note, list[Note]]) -> list[str]:
    if top.tier == Tier.DECLARED:
        return [top.text]
    if top.place[0] == 0:  # lines from an earlier block, which have no number in this case
        return [top.text, *_details(top, under, "> ")]
    line = f"{top.place[0]}. {_line(top, under)}"
    if top.rows and (shown := _count(top, under)) < top.rows:
        line += f" ({shown} of {top.rows} rows)"
    return [line, *_details(top, under, "  ")]


def _line(note: Note, under: dict[Note, list[Note]]) -> str:
    text, last = note.text, None
    for child in under.get(note, ()):
        if child.joint is None:
            continue
        key, is_field, value = child.text.partition("=")
        if is_field and key == last and child.section == "facts" and ", " not in value:  # more of the same list
            text += f" & {value}"
        else:
            text += (
                ", "
                if child.joint == " → " and last is not None
                else child.joint
                if last is not None or child.joint != "; "
                else " " * bool(text)
            ) + child.text
        last = key if ", " not in value else ""
    return text


def _details(note: Note, under: dict[Note, list[Note]], indent: str) -> list[str]:
    rows = (child for child in under.get(note, ()) if child.joint is None)
    return [line for row in rows for line in (indent + _line(row, under), *_details(row, under, indent + "  "))]


def _count(note: Note, under: dict[Note, list[Note]]) -> int:
    return sum(child.rows + _count(child, under) for child in under.get(note, ()))
