"""Finds the exact values in a sentence. A value is only ever a span: nothing is parsed, rounded or respelled."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

from casefacts.extract import patterns
from casefacts.extract.patterns import WORDS
from casefacts.language.cues import word_class
from casefacts.language.words import EMPTY, KNOWN, fold, stem, term_of, terms_of

VALUE_TYPES = (
    "id", "amount", "date", "time", "address", "email", "phone", "quantity", "percent", "name", "number", "url", "text",
)  # fmt: skip
ISSUE_WORDS = word_class("issue")
MONEY_WORDS = word_class("money")
ID_WORDS = word_class("identifier") | ISSUE_WORDS


@dataclass(slots=True)
class Value:
    type: str
    start: int  # in the message's text
    end: int
    text: str
    label: str = ""  # what the speaker, or the question before, called it
    named: bool = False  # the label is surely its name, not merely the words before it
    in_format: bool = False  # it has a profile's id format, of which the label is the name

    @property
    def term(self) -> str:
        return term_of(self.text)

    @property
    def sense(self) -> str:
        """For ranking: a term that other spellings share, so that "March 3rd" adds little after "3 March"."""
        return _sense(self.type, self.text)

    @property
    def unit(self) -> str:
        return unit_of(self.type, self.text)


@lru_cache(maxsize=8192)
def _sense(kind: str, text: str) -> str:
    numbers = DIGITS.findall(text)
    if kind == "amount" and numbers:
        return "=" + figure(text)
    if kind == "time" and numbers:
        late = any(word in text.lower() for word in ("pm", "p.m", "afternoon", "evening")) or int(numbers[0]) > 12
        late |= numbers[0] == "12" and "am" not in text.lower()
        return f"={int(numbers[0]) % 12 + 12 * late}:{numbers[1] if len(numbers) > 1 else '00'}"
    if kind == "date" and len(numbers) == 1:
        month = next((word[:3] for word in text.lower().split() if word in WORDS["months"]), "")
        return f"={month} {int(numbers[0])}"
    return term_of(text)


def unit_of(kind: str, text: str) -> str:
    """What a quantity counts, so that 85 napkins is never compared with 3 days."""
    unit = _UNIT.search(text) if kind == "quantity" else None
    return stem(unit[0].lower()) if unit else ""


def figure(text: str) -> str:
    """The number in a value, in one spelling: $1,249.50, 1.249,50 € and 1249.5 all give 1249.5."""
    number = _FIGURE.search(fold(text))
    if number is None:
        return ""
    whole, mark, decimals = re.split(r"([.,])(\d{1,2})$|$", number[0], maxsplit=1)[:3]
    whole = re.sub(r"\D", "", whole).lstrip("0") or "0"
    return f"{whole}.{decimals}".rstrip("0").rstrip(".") if mark else whole


_UNIT = re.compile(r"[^\W\d_]+$")
_FIGURE = re.compile(r"\d(?:[\d.,'\u00a0\u202f]|(?<=\d) (?=\d{3}\b)){0,40}(?<=\d)")
_DOTTED = re.compile(r"[a-z0-9]\.[a-z]{2}")
DIGITS = re.compile(r"\d+")
_WORD_BEFORE = re.compile(r"([^\W\d_]+)\.?(?: is| was|:)? ?$")
_SPELLED_WORDS = frozenset(WORDS["weekdays"] + WORDS["near_days"] + WORDS["numbers"])
_CALENDAR = frozenset(WORDS["weekdays"] + WORDS["months"][:12])
_LABEL_ENDS = ID_WORDS.union(WORDS["label_ends"])
_SERVING = frozenset(WORDS["serving"])


@cache
def _narrow(char: str) -> str:
    """The ASCII stand-in for a digit of any script or a full-width form, so that offsets stay the same."""
    if char.isdecimal():
        return str(unicodedata.decimal(char))
    if "\uff01" <= char <= "\uff5e":
        return chr(ord(char) - 0xFEE0)
    return {"￥": "¥", "٫": ".", "٬": ",", "٪": "%"}.get(char, char)


def find(text: str, words: list[str], offset: int = 0) -> list[Value]:
    """The values in one sentence, in order and without overlap. `words` are its tokens."""
    plain = text if text.isascii() else "".join(map(_narrow, text))
    spans: list[tuple[str, int, int]] = []
    if "@" in plain or "://" in plain or ("." in plain[:-1] and _DOTTED.search(plain)):
        spans += [(str(match.lastgroup).rstrip("_"), *match.span()) for match in patterns.LINKS.finditer(plain)]
        plain = _blank(plain, spans)
    if DIGITS.search(plain):
        spans += _numeric_spans(plain)
        plain = _blank(plain, spans)
    if not _SPELLED_WORDS.isdisjoint(words):
        spans += [(str(m.lastgroup), *m.span()) for m in patterns.SPELLED.finditer(plain) if _is_meant(m, words)]
    if "_" in plain or not ID_WORDS.isdisjoint(words) or "coupon" in words or "voucher" in words:
        spans += [("id", *m.span(m.lastindex or 0)) for m in patterns.LETTER_CODES.finditer(plain)]
    if "name" in words or "names" in words or words[:1] == ["im"] or words[:2] == ["i", "am"]:
        spans += [span for match in patterns.INTRODUCED.finditer(plain) if (span := _person(match))]
    if '"' in plain or "“" in plain:
        spans += [("text", *match.span(1)) for match in patterns.IN_QUOTES.finditer(_blank(plain, spans))]
    if not plain[1:].islower():
        spans += [span for match in patterns.PROPER.finditer(_blank(plain, spans)) if (span := _proper(match))]
    values: list[Value] = []
    for kind, start, end in sorted(spans, key=lambda span: span[1]):
        if not values or offset + start >= values[-1].end:
            values.append(Value(kind, offset + start, offset + end, text[start:end]))
    return values


def type_of(text: str) -> str | None:
    """The type of a text that is one value and nothing else, as a tool's field often is."""
    match = (
        (patterns.LINKS if "@" in text or "://" in text else patterns.numeric()).fullmatch(text)
        if len(text) < 160
        else None
    )
    if match is None or (match.lastgroup == "quantity" and not match["unit"]):
        return "number" if match else None
    return str(match.lastgroup).rstrip("_")


def _blank(text: str, spans: list[tuple[str, int, int]]) -> str:
    if not spans:
        return text
    characters = list(text)
    for _, start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _numeric_spans(text: str) -> list[tuple[str, int, int]]:
    spans, position = [], 0
    while digit := DIGITS.search(text, position):
        # A value holds a digit and begins at most a few words before it, so the words in between are skipped.
        match = patterns.numeric().search(text, max(position, digit.start() - 44))
        if match is None:
            break
        kind, start, end = str(match.lastgroup).rstrip("_"), *match.span()
        if match.lastgroup == "quantity":
            unit = match["unit"]
            number_end = match.start("unit") - 1 if unit else end
            if number_end - start > 2 and text[start:number_end].isdigit() and _follows_id_word(text, start):
                kind, end = "id", number_end
            elif not unit or unit.lower() in EMPTY:
                kind, end = "number", number_end
        if kind != "id" or end - start > 3 or text[start] == "#" or _follows_id_word(text, start):
            spans.append((kind, start, end))
        position = end
    return spans


def _follows_id_word(text: str, start: int) -> bool:
    before = _WORD_BEFORE.search(text, max(0, start - 24), start)
    return before is not None and before[1].lower() in ID_WORDS


def _is_meant(match: re.Match[str], words: list[str]) -> bool:
    """The "today" of "how can I help you today?" is no date."""
    return match["unit"] not in EMPTY and (match[0].lower() != "today" or _SERVING.isdisjoint(words))


def _may_be_a_name(word: str) -> bool:
    return word[0].isupper() or (
        set(terms_of(word).values()) == {1} and not word.endswith(("ing", "ed", "ly", "ous", "ful"))
    )


def _person(match: re.Match[str]) -> tuple[str, int, int] | None:
    first, _, second = match[1].partition(" ")
    if first.lower() in EMPTY or (first.islower() and (first in KNOWN or first.endswith("ed"))):
        return None
    if "name" not in match[0].lower() and (not second or not all(map(_may_be_a_name, (first, second)))):
        return None  # "I'm" comes before much else
    start = match.start(1)
    if first[0].isupper():
        run = patterns.PROPER.match(match.string, start)
        if run and " " in run[0]:
            return "name", start, run.end()
    return "name", start, match.end(1) if second and second.lower() not in EMPTY else start + len(first)


def _proper(match: re.Match[str]) -> tuple[str, int, int] | None:
    """A run of capitalized words, less those that are capitalized only because they open a sentence."""
    words, (start, end) = match[0].split(" "), match.span()
    opens = not match.string[max(0, start - 3) : start].strip(" *-\"'“(").rstrip(".!?:")
    while words:
        word = words[0].lower().replace("'", "").replace("’", "")
        ordinary = word in KNOWN or stem(word) in KNOWN or word.endswith(("ing", "ly", "ed"))
        if (
            word in ("i", "im", "id", "ive", "ill")
            or (opens and (word in EMPTY or (ordinary and len(words) < 3 and (len(words) == 1 or word in KNOWN))))
            or words[0].islower()
            or words[0] == "&"
        ):
            start += len(words.pop(0)) + 1
        else:
            break
        opens = False
    while words and words[-1].replace("’", "'") in ("I", "I'm", "I'd", "I'll", "I've"):
        end -= len(words.pop()) + 1
    if (
        not words
        or words[-1].lower() in _LABEL_ENDS
        or (len(words) == 1 and ((opens and words[0][1:].islower()) or len(words[0]) < 3 or words[0].lower() in EMPTY))
    ):
        return None
    return ("date" if len(words) == 1 and words[0].lower() in _CALENDAR else "name"), start, end
