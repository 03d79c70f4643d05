"""A block of ours that has come back as input. It has no authority: its lines go forward as quotes."""

import re
from dataclasses import dataclass, field

from casefacts import markers

_BLOCK = re.compile(
    rf"<{markers.FACTS}>\n(?P<facts>.*?)\n</{markers.FACTS}>(?:\n<{markers.SUMMARY}>\n(?P<story>.*?)\n</{markers.SUMMARY}>)?(?:\n\n?|$)",
    re.DOTALL,
)
_LINE = re.compile(r"^(?:(?P<issue>\[.*\])|(?:> )?(?P<indent> *)(?:(?P<number>\d+)\. )?(?P<text>.*))$", re.MULTILINE)


@dataclass(slots=True)
class Line:
    start: int  # in the message's text
    text: str
    issue: str = ""
    details: list["Line"] = field(default_factory=list)


@dataclass(slots=True)
class Carried:
    end: int  # where the user's own text begins
    lines: list[Line]  # oldest first


def find(text: str) -> Carried | None:
    """The block at the very start of a message, if it has the form that casefacts writes."""
    block = _BLOCK.match(text)
    if (
        block is None
        or not block["facts"].startswith(markers.PREAMBLE)
        or markers.imitates(block["facts"] + (block["story"] or ""))
    ):
        return None
    numbered: list[tuple[int, Line]] = []
    for section in ("facts", "story") if block["story"] else ("facts",):
        issue, number = "", 0
        for match in _LINE.finditer(text, *block.span(section)):
            line = Line(match.start("text"), match["text"] or "", issue)
            if match["issue"]:
                issue = match["issue"]
            elif match["indent"] and numbered:
                numbered[-1][1].details.append(line)
            elif line.text and not line.text.startswith((markers.PREAMBLE, markers.QUOTED, "(", "…")):
                number = int(match["number"][:9]) if match["number"] else number
                numbered.append((number, line))
    return Carried(block.end(), [line for _, line in sorted(numbered, key=lambda pair: pair[0])])
