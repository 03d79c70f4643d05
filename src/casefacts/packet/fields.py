"""How a tool's fields are written on a line: `key=value`, with quotes only where a value could be misread."""

import json
import re

from casefacts.extract.rows import Field
from casefacts.packet.notes import clean

LONGEST = 300
_PLAIN = re.compile(r"""[^\s,;="][^,;="\n]{0,78}""")
# Keys that say too little without the object that they came from.
_VAGUE = frozenset({"id", "name", "amount", "status", "value", "type", "code", "date"})
_TOOLS_OWN_WORDS = frozenset({"error", "reason", "message", "detail"})


def join(items: list[Field]) -> str:
    parts: list[str] = []
    last = None
    for item in items:
        key, in_list = _key(item), (item.path or "").endswith("]")
        if key == last and in_list:
            parts[-1] += f" & {value(item)}"
        else:
            parts.append(f"{key}={value(item)}" if key else value(item))
        last = key
    return ", ".join(parts)


def value(item: Field) -> str:
    text = item.text
    if len(text) > LONGEST:
        text = (text[:LONGEST].rpartition(" ")[0] or text[:LONGEST]) + " […]"
    text = clean(text)
    if _PLAIN.fullmatch(text) and not (item.is_prose and " " in text):
        return text
    return json.dumps(text, ensure_ascii=False) if item.key else f'"{text}"'


def _key(item: Field) -> str:
    if not item.key or (item.key == "value" and not (item.path or "").endswith(".value")):
        return ""
    key = clean((f"{item.group}.{item.key}" if item.group and item.key in _VAGUE else item.key)[:60])
    # Anyone may have typed a note or a comment, and the reader should know it.
    return f"{key} (free text)" if item.is_prose and " " in item.text and item.key not in _TOOLS_OWN_WORDS else key
