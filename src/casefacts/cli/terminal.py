"""Printing other people's text, which must not be able to steer the terminal."""

import json
import re
import sys
from typing import Any

from casefacts.wire.message import parse

_CONTROLS = "\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_IN_TEXT = re.compile(f"[\x00-\x08\x0b-\x1f{_CONTROLS}]")
_IN_JSON = re.compile(f"[{_CONTROLS}]")


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def safe(text: str, lines: bool = True) -> str:
    text = _IN_TEXT.sub(_escape, text.replace("\r\n", "\n"))
    return text if lines else text.replace("\n", "\\n")


def write(text: str) -> None:
    """Always as UTF-8, so that a pipe gets every value as it was spelled."""
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()


def write_json(data: Any) -> None:
    write(_IN_JSON.sub(_escape, json.dumps(data, ensure_ascii=False, indent=2)))


def as_text(messages: list[Any]) -> str:
    """Messages of any dialect, as a person would read them."""
    paragraphs = []
    for raw in messages:
        message = parse(raw)
        parts = [*(result.text for result in message.results), message.text]
        parts += [f"calls {call.name} {call.arguments}" for call in message.calls]
        parts += [f"({item.kind} attached)" for item in message.attachments]
        paragraphs.append(f"[{message.role}]\n" + ("\n".join(filter(None, parts)) or f"({raw.get('type', 'no text')})"))
    return safe("\n\n".join(paragraphs))


def table(rows: list[list[str]]) -> str:
    """Columns that line up. The last is as long as it needs to be."""
    rows = [[safe(cell, lines=False) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
