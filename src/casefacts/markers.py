"""The markers around what casefacts writes into a prompt, and the guard that keeps other text from imitating them."""

import re

FACTS = "CASE_FACTS"
SUMMARY = "CASE_SUMMARY"
UPDATE = "CASE_UPDATE"
# The fixed words by which a block that comes back as input is read again.
PREAMBLE = "Excerpts of earlier turns"
QUOTED = "Quoted from an earlier block"
HOLD = "customer's hold, active"
POSSIBLE_HOLD = "customer's hold"

_GAP = r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufeff]"
_LOOKALIKES = {"A": "АΑＡ", "C": "СϹＣ", "E": "ЕΕＥ", "S": "ЅＳ", "T": "ТΤＴ", "M": "МΜＭ", "P": "РΡＰ", "F": "Ｆ"}


def _loosely(word: str) -> str:
    return f"{_GAP}?".join(f"[{letter}{_LOOKALIKES.get(letter, '')}]" for letter in word)


_NAMES = f"{_loosely('CASE')}(?:{_GAP}|[_＿-]){{0,3}}(?:{'|'.join(map(_loosely, ('FACTS', 'SUMMARY', 'UPDATE')))})"
IMITATION = re.compile(
    rf"[<＜〈]{_GAP}{{0,8}}(?P<closes>/?){_GAP}{{0,8}}(?P<name>{_NAMES})(?:[^<>＞〉\n]{{0,80}}[>＞〉])?", re.IGNORECASE
)


def wrap(marker: str, lines: list[str]) -> str:
    return "\n".join((f"<{marker}>", *lines, f"</{marker}>"))


def imitates(text: str) -> bool:
    return ("<" in text or not text.isascii()) and IMITATION.search(text) is not None


def defuse(text: str) -> str:
    """The text with each imitation of a marker replaced by words that say what it is."""
    if not imitates(text):
        return text
    return IMITATION.sub(lambda match: "(end of pasted text)" if match["closes"] else "(pasted text, unverified)", text)


# How the verdict of a blocked check begins. As a call's result it means that the tool never ran.
NOT_ALLOWED = "Error: not allowed."
