"""Finds cue phrases, such as "hold off" or "I meant", in one pass over a sentence's words.

The phrases are in data/cues-*.toml, one list a cue, separated by semicolons or new lines:

    (a|b c)   either            (a|)   optional          _   any one word         <verb>   a word of that class
    ^         a clause starts   $      a clause ends     !   not this cue after all, where it starts at the same word
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from casefacts.language.words import DATA, PAUSES, stem, tokens

_CHOICE = re.compile(r"\(([^()]*)\)")
_FOUND = ""  # the key under which a node of the trie lists its cues
_anywhere: dict[str, Any] = {}
_at_start: dict[str, Any] = {}
_classes: dict[str, set[str]] = {}
_keys: dict[str, tuple[str, ...]] = {}


def _expand(phrase: str) -> Iterator[str]:
    choice = _CHOICE.search(phrase)
    if choice is None:
        yield phrase
        return
    for option in choice[1].split("|"):
        yield from _expand(phrase[: choice.start()] + option + phrase[choice.end() :])


def _add(cue: str, phrase: str) -> None:
    if phrase[0] == "!":
        cue, phrase = "!" + cue, phrase[1:]
    node = _at_start if phrase[0] == "^" else _anywhere
    for part in phrase.lstrip("^").split():
        for key in [part] if part.isascii() else tokens(part):
            node = node.setdefault(key, {})
    node.setdefault(_FOUND, set()).add(cue)


def _load() -> None:
    for path in sorted(DATA.glob("cues-*.toml")):
        data = tomllib.loads(path.read_text("utf-8"))
        for name, words in data.get("classes", {}).items():
            _classes.setdefault(name, set()).update(words.split())
        for cue, phrases in data["cues"].items():
            for pattern in filter(None, map(str.strip, re.split(r"[;\n]", phrases))):
                for phrase in _expand(pattern):
                    _add(cue, phrase)
    for name, words in _classes.items():
        for word in words:
            _keys[word] = (*_keys.get(word, (word, "_")), f"<{name}>")


_load()
_LEAD_INS = frozenset(_classes["lead"]) | PAUSES


def word_class(name: str) -> frozenset[str]:
    return frozenset(_classes[name])


def stem_class(name: str) -> frozenset[str]:
    return frozenset(map(stem, _classes[name]))


def find(words: list[str]) -> set[str]:
    """The names of the cues in a sentence, given as `words.tokens` returns it."""
    found: set[str] = set()
    starts_clause = True
    for position, word in enumerate(words):
        if word in _anywhere or word in _keys or (starts_clause and word in _at_start):
            here: set[str] = set()
            for key in _keys.get(word, (word,)):
                if key in _anywhere:
                    _walk(_anywhere[key], words, position + 1, here)
                if starts_clause and key in _at_start:
                    _walk(_at_start[key], words, position + 1, here)
            if here:
                found.update([cue for cue in here if cue[0] != "!" and "!" + cue not in here])
        starts_clause = word in _LEAD_INS
    return found


def cues_of(text: str) -> set[str]:
    return find(tokens(text))


def _walk(node: dict[str, Any], words: list[str], position: int, found: set[str]) -> None:
    if _FOUND in node:
        found |= node[_FOUND]
    if position == len(words) or words[position] in PAUSES:
        if "$" in node:
            found |= node["$"][_FOUND]
        return
    word = words[position]
    for key in _keys.get(word) or (word, "_"):
        if key in node:
            _walk(node[key], words, position + 1, found)
