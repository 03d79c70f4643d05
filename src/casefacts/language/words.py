"""Words, their stems, and how much each says about a subject."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from pathlib import Path

DATA = Path(__file__).with_name("data")
_LISTS = tomllib.loads((DATA / "words.toml").read_text("utf-8"))
FOREIGN = frozenset(_LISTS["foreign"].split()) - frozenset(_LISTS["function"].split())
FUNCTION = frozenset(_LISTS["function"].split()) | FOREIGN
COURTESY = frozenset(_LISTS["courtesy"].split())
COMMON = frozenset(_LISTS["common"].split())
EMPTY = FUNCTION | COURTESY
KNOWN = EMPTY | COMMON

# Scripts written without spaces are read a character at a time.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_MARKS}])+|[,;:.!?、。，！？؟،।–—]| - ")
_ASCII_TOKEN = re.compile(r"[a-z0-9]+|[,;:.!?]| - ")
PAUSES = frozenset([*",;:.!?、。，！？؟،।–—", " - "])
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")

_NINES = str.maketrans("012345678", "9" * 9)
COMMON_WEIGHT = 0.3


def tokens(text: str) -> list[str]:
    """Lower-case words and pauses. Apostrophes go, since people type "dont" as often as "don't"."""
    text = text.lower().replace("'", "")
    return _ASCII_TOKEN.findall(text) if text.isascii() else _TOKEN.findall(text.replace("’", ""))


@lru_cache(maxsize=4096)
def name_parts(name: str) -> tuple[str, ...]:
    """The words of an identifier: getOrderID and get_order_id both give get, order, id."""
    return tuple(part.lower() for part in _NAME_PART.findall(name))


def stem(word: str) -> str:
    """Just enough stemming for "shipping", "shipped" and "ships" to meet."""
    if len(word) < 4 or not word.isascii():
        return word
    for suffix in ("ations", "ation", "ments", "ment", "ing", "ies", "ied", "ed", "es", "ly", "s"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and not word.endswith("ss"):
            word = word[: -len(suffix)]
            break
    word = word.rstrip("ey") if len(word.rstrip("ey")) >= 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


_COMMON_STEMS = frozenset(map(stem, KNOWN))


@lru_cache(maxsize=50_000)
def _term(word: str) -> tuple[str, float] | None:
    if word in EMPTY or word in PAUSES:
        return None
    if word.isdigit():
        return fold(word), 0.5 if len(word) < 3 else 1.0
    if len(word) == 1:  # one ideograph is about half a word
        return (
            (word, 0.35) if word >= "\u3400" or "\u30a0" <= word <= "\u30ff" or "\u0e00" <= word <= "\u0e7f" else None
        )
    root = stem(word)
    return root, COMMON_WEIGHT if root in _COMMON_STEMS or len(word) < 3 else 1.0


def terms(words: list[str]) -> dict[str, float]:
    """The stems that name a subject, each weighted from 0 to 1 by its rarity."""
    return dict(filter(None, map(_term, words)))


def terms_of(text: str) -> dict[str, float]:
    """The result may be shared: do not change it."""
    return _short_terms(text) if len(text) <= 160 else terms(tokens(text))


@lru_cache(maxsize=16_384)
def _short_terms(text: str) -> dict[str, float]:
    return terms(tokens(text))


def fold(text: str) -> str:
    """One spelling for comparing values: no letter case, and ASCII digits. Never shown."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join(str(unicodedata.decimal(char)) if char.isdecimal() else char for char in text)


def term_of(text: str) -> str:
    """The key under which one value meets itself, in a sentence or in a tool's field."""
    return "=" + fold(text).strip("#$€£¥₹ ")


def shape_of(text: str) -> str:
    """What two ids from one system have in common: SO-1042 and SO-2077 both give SO-9999."""
    return text.lstrip("#").upper().translate(_NINES)
