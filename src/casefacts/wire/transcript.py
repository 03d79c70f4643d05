"""A conversation as people save it: a JSON list, a request body, JSON Lines, or plain `Customer:` / `Agent:` text."""

import json
import re
from collections import Counter
from typing import Any

from casefacts.errors import InputError, shown
from casefacts.wire.intake import history_of

_SPEAKERS = {
    **dict.fromkeys(("customer", "user", "client", "caller", "human", "visitor", "guest"), "user"),
    **dict.fromkeys(
        ("agent", "assistant", "support", "support agent", "bot", "ai", "rep", "representative", "operator"),
        "assistant",
    ),
    "system": "system",
}
_STAMP = r"(?:\[[^\]\n]{1,40}\]|\(?\d[\d:./T -]{3,30}(?:[ap]m)?\)?)"
_TURN = re.compile(
    rf"[ \t\u00a0]*(?:[-*>] )?(?:{_STAMP}[ \t-]*)?\**(?P<speaker>[^\W\d_][\w .]{{0,24}}?)"
    rf"(?:[ ]?(?:\((?P<role>[^)\n]{{1,40}})\)|{_STAMP}))?\**[ \u00a0]?[:：]\**[ \t\u00a0]*(?P<text>.*)",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"\r\n|\r|\n")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_OPENS_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[{\]\["]|$))')


def read(data: bytes) -> list[Any]:
    """The messages in a file of one conversation. Raises InputError with the cause and the line."""
    conversations = read_all(data)
    if len(conversations) > 1:
        raise InputError(f"it holds {len(conversations)} conversations or requests; give one at a time")
    if not conversations[0]:
        raise InputError("it holds no messages")
    return conversations[0]


def read_all(data: bytes) -> list[list[Any]]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if not text.strip():
        raise InputError("it is empty")
    return _from_json(text) if _OPENS_JSON.match(text) else [_from_plain_text(text)]


def _from_json(text: str) -> list[list[Any]]:
    decoder, documents, position = json.JSONDecoder(), [], 0
    while start := re.compile(r"[^\s\ufeff]").search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError("its JSON is nested too deeply, or has a number that is too long") from None
        documents.append(document)
    wholes = [one for one in documents if isinstance(one, list) or (isinstance(one, dict) and _is_request(one))]
    if wholes and len(wholes) < len(documents):
        raise InputError("it mixes single messages with whole conversations")
    return [whole if isinstance(whole, list) else history_of(whole) for whole in wholes] or [documents]


def _is_request(document: dict[str, Any]) -> bool:
    return (
        "role" not in document
        and "type" not in document
        and not document.keys().isdisjoint(("messages", "input", "model"))
    )


def _from_plain_text(text: str) -> list[Any]:
    """Lines before the first speaker are a title. Any other line with no speaker continues the message above it."""
    turns: list[tuple[str, list[str]]] = []
    strangers: dict[str, list[int]] = {}
    for number, line in enumerate(_LINE_END.split(_COLOUR.sub("", text)), 1):
        turn = _TURN.fullmatch(line)
        speaker = turn["speaker"].strip().lower() if turn else ""
        if turn and speaker not in _SPEAKERS:
            speaker = (turn["role"] or "").strip().lower()  # "Sarah (Support):"
        in_a_message = speaker == "system" and any(role != "system" for role, _ in turns)  # "System: Windows 11"
        if turn and speaker in _SPEAKERS and not in_a_message:
            turns.append((_SPEAKERS[speaker], [turn["text"].rstrip()]))
            continue
        if turn:
            strangers.setdefault(turn["speaker"], []).append(number)
        if turns:
            turns[-1][1].append(line.rstrip())
    roles = Counter(role for role, _ in turns)
    stranger = max(strangers, key=lambda name: len(strangers[name]), default=None)
    if stranger and not (roles["user"] and roles["assistant"]) and (len(strangers[stranger]) > 1 or not roles["user"]):
        raise InputError(
            f"line {strangers[stranger][0]} has the unknown speaker {shown(stranger)}; use Customer: and Agent:"
        )
    messages = [{"role": role, "content": content} for role, lines in turns if (content := "\n".join(lines).strip())]
    if not messages:
        raise InputError("it is no transcript: it is not JSON, and no line begins with Customer: or Agent:")
    return messages
