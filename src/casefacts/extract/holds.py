"""Holds, prohibitions, deadlines and standing instructions, as the customer states them."""

from functools import lru_cache
from itertools import pairwise

from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene
from casefacts.language.cues import cues_of, stem_class
from casefacts.language.words import terms_of

_SENDING = stem_class("send")
_ABOUT_HOLDING = stem_class("holding")


def note_constraints(scene: Scene) -> list[Sentence]:
    """Record the constraints of a customer's message, and return the sentences that stated them."""
    used = []
    for sentence in scene.reading.own:
        if kind := constraint_type(sentence):
            used.append(sentence)
            for clause in _separate(sentence):
                # "Don't you have it?" and "can I put it on hold?" may be no instruction at all.
                sure = not sentence.question or ("pauses" in clause.cues and "you" in clause.words)
                scene.quote("constraint", "active" if sure else "stated", kind, "customer", clause)
    return used


def constraint_type(words: Sentence) -> str | None:
    cues = words.cues
    withholds = cues & {"keeps", "unwanted", "none_of"} and "until" in cues and not words.question
    pauses = "pauses" in cues and ("own_plan" not in cues or "you" in words.words)
    if withholds or pauses or cues & {"prohibits", "needs_leave"}:
        return None if cues & {"retracts", "withdraws"} else "hold"
    if "instructs" in cues and not words.question:
        return "instruction"
    if "deadline" in cues and any(value.type in ("date", "time") for value in words.values):
        return "deadline"
    return None


def about(terms: dict[str, float]) -> frozenset[str]:
    """The terms that say what is being held or released. Shipping, posting and sending are one act."""
    return frozenset(["send" if term in _SENDING else term for term in terms if term not in _ABOUT_HOLDING])


@lru_cache(maxsize=4096)
def subject_of(text: str) -> frozenset[str]:
    return about(terms_of(text))


@lru_cache(maxsize=4096)
def is_meant_to_end(text: str) -> bool:
    return bool(cues_of(text) & {"until", "not_yet", "pauses"})


def _separate(sentence: Sentence) -> list[Sentence]:
    """One clause for each instruction in the sentence, each with the conditions that follow it."""
    starts = [
        clause
        for clause in sentence.clauses()
        if clause.terms
        and (constraint_type(clause) or clause.cues & {"releases", "requests"})
        and "later" not in clause.cues
    ]
    if len(starts) < 2:
        return [sentence]
    edges = [0, *(clause.start - sentence.start for clause in starts[1:]), len(sentence.text)]
    parts = [
        sentence.part(start, start + len(sentence.text[start:end].rstrip(" ,;"))) for start, end in pairwise(edges)
    ]
    return [part for part, first in zip(parts, starts, strict=True) if constraint_type(first)] or [sentence]
