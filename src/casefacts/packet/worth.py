"""How much a sentence's words and values are likely to be needed again."""

from casefacts.extract.reading import Sentence
from casefacts.extract.values import Value
from casefacts.language.words import KNOWN, terms_of
from casefacts.packet import weights

# A long sentence is not worth its length in words: past this many rare ones, each counts for less.
_ENOUGH_WORDS = 4.0


def value_worth(kind: str, text: str) -> float:
    if kind == "name":
        return weights.NAME * (1 if " " in text else weights.ONE_WORD_NAME * (0.6 if text.lower() in KNOWN else 1))
    if kind == "text" and " " in text and not any(word in KNOWN for word in text.lower().split()):
        return weights.NAME  # a name typed in lower case
    if kind in ("date", "time"):
        return weights.MOMENT * (0.5 if text.lower() == "today" else 1)
    if kind in ("email", "phone"):
        return weights.CONTACT
    by_type = {"id": weights.ID, "amount": weights.AMOUNT, "address": weights.ADDRESS, "text": weights.ANSWER}
    return by_type.get(kind, 2.5 if kind in ("url", "percent") else 1.2)


def value_terms(value: Value) -> list[str]:
    """All that telling a value tells. Once a whole name is told, "Thanks, Ana" adds nothing."""
    parts = value.term[1:].split() if value.type == "name" else []
    return [value.term, value.sense, *("=" + part for part in parts)]


def worth(sentence: Sentence, words: float = 1.0, values: float = 1.0, names: float = 1.0) -> dict[str, float]:
    """The sentence's terms, weighted. The factors say how far its speaker and setting are to be trusted."""
    terms = sentence.terms
    if sentence.values:
        inside = {term for value in sentence.values for term in terms_of(value.text)}
        terms = {term: weight for term, weight in terms.items() if term not in inside}
    total = sum(terms.values())
    if total > _ENOUGH_WORDS:
        words *= (_ENOUGH_WORDS / total) ** 0.5
    weighted = {term: weight * words for term, weight in terms.items()}
    for value in sentence.values:
        weighted.update({term: 0.0 for term in value_terms(value) if term not in weighted})
        weighted[value.sense] = value_worth(value.type, value.text) * values * (names if value.type == "name" else 1)
    return weighted
