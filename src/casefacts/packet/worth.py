"""How much a sentence's words and values are likely to be needed again."""

from casefacts.extract.reading import Sentence
from casefacts.language.words import terms_of

# Against a rare word, which is worth 1.
VALUE_WORTH = {
    "id": 7.0,
    "email": 5.0,
    "address": 6.0,
    "phone": 4.5,
    "amount": 5.0,
    "name": 4.5,
    "date": 4.0,
    "time": 4.0,
    "url": 3.0,
    "text": 3.0,
    "percent": 2.5,
    "quantity": 1.5,
    "number": 1.0,
}
# A long sentence is not worth its length in words: past this many rare ones, each counts for less.
_ENOUGH_WORDS = 4.0


def worth(sentence: Sentence, words: float = 1.0, values: float = 1.0) -> dict[str, float]:
    """The sentence's terms, weighted. `words` and `values` say how far its speaker and setting are to be trusted."""
    terms = sentence.terms
    if sentence.values:
        inside = {term for value in sentence.values for term in terms_of(value.text)}
        terms = {term: weight for term, weight in terms.items() if term not in inside}
    total = sum(terms.values())
    if total > _ENOUGH_WORDS:
        words *= (_ENOUGH_WORDS / total) ** 0.5
    weighted = {term: weight * words for term, weight in terms.items()}
    for value in sentence.values:
        weighted[value.term] = VALUE_WORTH[value.type] * values
    return weighted
