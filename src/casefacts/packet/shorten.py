"""Shorter forms of a sentence. Words are only ever dropped from its ends, and never one that could turn its sense."""

import re

from casefacts.extract.reading import Sentence
from casefacts.language.cues import word_class
from casefacts.language.words import EMPTY, PAUSES, terms_of, tokens

_QUALIFYING = word_class("qualifying")
_TURNS_SENSE = frozenset(
    {"negation", "unsure", "later", "guesses", "offers", "corrects", "changes", "prohibits", "pauses", "approval"}
)
_LEAD_IN = re.compile(r"[^,:!]{1,60}[,:!] (?=\S)")
_PLEASE_CONFIRM = re.compile(
    r"(?i)(?:(?:please|kindly|can you|could you|just to|let me|to) ){0,2}(?:confirm|verify)(?: that| if)? (?=\S)"
)
_WORD = re.compile(r"\S+")


def without_pleasantries(text: str, agreed: bool) -> str:
    """An agent's sentence, less its "Certainly, " and, once the customer has confirmed, its "Please confirm that"."""
    while (lead := _LEAD_IN.match(text)) and all(map(_says_nothing, tokens(lead[0]))):
        text = text[lead.end() :]
    asks = _PLEASE_CONFIRM.match(text) if agreed else None
    return "…" + text[asks.end() :] if asks else text


def gist(sentence: Sentence) -> Sentence | None:
    """The stretch from the words that lead up to the first value as far as the last value, if that saves much."""
    qualified = sentence.cues & _TURNS_SENSE or not _QUALIFYING.isdisjoint(sentence.words)
    if not sentence.values or sentence.quoted or qualified or not sentence.english:
        return None
    text = sentence.text
    first, last = sentence.values[0].start - sentence.start, sentence.values[-1].end - sentence.start
    before = [word for word in _WORD.finditer(text, 0, first) if terms_of(word[0])]
    after = [word for word in _WORD.finditer(text, last) if terms_of(word[0])]
    start = before[-1].start() if before else first
    if len(before) > 1 and before[-2].end() + 4 >= start and before[-2][0][-1].isalpha():
        start = before[-2].start()
    end = len(text) if len(text[last:].split()) <= 3 else after[0].end() if after and not before else last
    return sentence.part(start, end) if len(f"{text[:start]} {text[end:]}".split()) >= 4 else None


def _says_nothing(word: str) -> bool:
    return word in PAUSES or (word in EMPTY and word not in _QUALIFYING)
