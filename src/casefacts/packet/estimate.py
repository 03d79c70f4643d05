"""A token count that needs no vocabulary file, and errs on the high side.

It cuts text as byte-pair tokenizers do before merging (words, three digits, runs of punctuation) and prices each
piece. An everyday word is one token. Any other costs more the less it looks like English, which is what makes ids,
names and other languages expensive. The rates were fitted to o200k_base; docs/figures.md gives the error.
"""

import re
from bisect import bisect
from functools import lru_cache

from casefacts.language.words import FUNCTION, KNOWN, stem

_PIECE = re.compile(
    r"([ -/:-@\[-`{-~]?)(?:([A-Z]?[a-zß-öø-ſơưșțẠ-ỹ]+)('[a-z]{1,2}\b)?|([A-Z]+))"
    r"|[0-9]{1,3}|( ?[!-/:-@\[-`{-~]+)\n*|( ?[^\x00-\x7f]+)|([ \t\r\n]+)|.",
    re.DOTALL,
)
_STEMS = frozenset(map(stem, KNOWN))
_ENGLISH = frozenset(
    spaced[n : n + 3]
    for spaced in (*(f" {word} " for word in KNOWN), "ing ", "ed ", "es ", "ers ", "ly ", "ts ", "ns ")
    for n in range(len(spaced) - 2)
)
_JSON_MARKS = frozenset('{}[]":,')
# (first code point, tokens per character) for everything outside ASCII.
_SCRIPTS = (
    (0x0080, 2.0),
    (0x00A0, 1.2),  # Latin signs and capitals
    (0x0100, 2.0),
    (0x0370, 0.48),  # Greek
    (0x0400, 0.4),  # Cyrillic
    (0x0460, 1.2),
    (0x0530, 0.52),  # Armenian, Hebrew
    (0x0600, 0.45),  # Arabic
    (0x0660, 1.2),  # Arabic digits
    (0x066E, 0.6),
    (0x06F0, 1.2),
    (0x0700, 2.0),
    (0x0800, 3.0),
    (0x0900, 0.48),  # Devanagari
    (0x0966, 1.0),
    (0x0980, 0.65),  # other Indic scripts
    (0x0B00, 1.3),
    (0x0B80, 0.7),
    (0x0E00, 0.5),  # Thai
    (0x0E80, 2.2),
    (0x10A0, 0.6),  # Georgian
    (0x1100, 3.0),
    (0x2010, 0.85),  # dashes, quotes, ellipsis
    (0x2027, 2.0),  # currency signs and symbols
    (0x2190, 0.9),
    (0x2194, 2.5),
    (0x3000, 0.85),  # kana and CJK punctuation
    (0x3100, 3.0),
    (0x4E00, 1.0),  # ideographs
    (0xA000, 3.0),
    (0xAC00, 0.9),  # Hangul
    (0xD7B0, 3.0),
    (0xFF00, 1.3),  # full-width forms
    (0xFF5F, 2.0),
    (0x10000, 4.0),
    (0x1F300, 2.6),  # emoji
    (0x1FB00, 4.0),
)
_STARTS = [start for start, _ in _SCRIPTS]
_LONGEST_CACHED = 64


def estimate(text: str) -> int:
    """Tokens in `text`, rounded up."""
    return int(weigh(text)) + 1 if text else 0


def weigh(text: str) -> float:
    """The same without rounding, for adding up many small parts."""
    first, *rest = text.split(" ")
    if max(map(len, rest), default=0) > _LONGEST_CACHED:
        return _price(text)
    return sum(map(_after_space, rest)) + (_cached if len(first) <= _LONGEST_CACHED else _price)(first)


@lru_cache(maxsize=50_000)
def _after_space(chunk: str) -> float:
    return _price(" " + chunk) if chunk else 0.4


def _price(text: str) -> float:
    total = 0.0
    for lead, word, clitic, capitals, marks, other, space in _PIECE.findall(text):
        if word:
            total += _word(word, lead) + (0 if not clitic else 0.15 if word.lower() in FUNCTION else 1)
        elif capitals:
            total += (
                1 + (len(capitals) > 4) if stem(capitals.lower()) in _STEMS else max(1, 0.25 + 0.58 * len(capitals))
            ) + _LEAD.get(lead, 0.8)
        elif marks:
            total += _marks(marks.lstrip(" "))
        elif space:
            total += 1 + len(space) / 8 if len(space) > 2 else 1
        elif other:
            rates = [_SCRIPTS[bisect(_STARTS, ord(char)) - 1][1] for char in other.lstrip(" ")]
            total += max(1, sum(rates) + (0 if other[0] != " " else 0.1 if rates[0] < 2 else 1))
        else:
            total += 1
    return total


_cached = lru_cache(maxsize=10_000)(_price)
_LEAD = {" ": 0.0, "": 0.05, "_": 0.2, ".": 0.4, "-": 0.4}


@lru_cache(maxsize=20_000)
def _short_word(word: str, lead: str) -> float:
    lower = word.lower()
    extra = _LEAD.get(lead, 0.7)
    if lower in KNOWN:
        return 1 + extra + (0.3 if lead != " " and len(word) > 8 else 0)
    if stem(lower) in _STEMS:
        return 1.12 + extra + (0.5 if lead != " " else 0)
    spaced = f" {lower} "
    odd = sum(spaced[n : n + 3] not in _ENGLISH for n in range(len(word)))
    accents = len(word.encode()) - len(word)
    cost = (
        0.62
        + 0.075 * len(word)
        + 0.27 * odd
        + 0.33 * max(0, odd - 2.4)
        - 0.25 * accents
        + 0.2 * (word != lower or lead != " ")
    )
    no_vowel = len(word) > 2 and not accents and set("aeiouy").isdisjoint(lower)
    return 1.08 * max(1, cost, 0.72 * len(word) * no_vowel) + extra


def _word(word: str, lead: str) -> float:
    return _short_word(word, lead) if len(word) <= 24 else 0.62 * len(word.encode())


def _marks(marks: str) -> float:
    if len(marks) == 1:
        return 1
    if _JSON_MARKS.issuperset(marks):
        return 1.02 if len(marks) < 4 else 0.2 + 0.4 * len(marks) if len(marks) < 8 else 0.6 * len(marks)
    if len(set(marks)) == 1:
        return 1 if len(marks) < 4 else 1 + len(marks) / 4
    return 0.72 * len(marks)
