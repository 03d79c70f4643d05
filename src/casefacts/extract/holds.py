"""Holds, prohibitions, deadlines and standing instructions, and the later words that may lift them.

A hold is `lifted` only by a release that names its subject, or that can mean nothing else. Words that might be a
release make it `stated`. Either way they are kept beside it.
"""

from functools import lru_cache

from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import cues_of, stem_class
from casefacts.language.words import terms_of
from casefacts.records.record import Record

NEAR = 3
LIVE = ("active", "stated")
_VERBS = stem_class("verb")
_UNRELATED = frozenset({"still", "later", "adds", "corrects", "insists", "prohibits", "unsure"})
_SENDING = stem_class("send")
# Words of the hold or the release itself, which say nothing about what is being held.
_ABOUT_HOLDING = frozenset(
    terms_of(
        """hold wait pause keep stay leave ahead proceed continue resume release carry lift remove forget ignore disregard ready
        free clear green light fire today tomorrow soon asap time moment tell word stop block earlier previous mind changed start begin shall"""
    )
)


def note_constraints(scene: Scene) -> list[Sentence]:
    """Record the constraints of a customer's message, and return the sentences that stated them."""
    used = []
    for sentence in scene.reading.own:
        kind = _constraint_type(sentence)
        if kind is None:
            continue
        used.append(sentence)
        for clause in _separate(sentence):
            # "Don't you have it?" and "can I put it on hold?" may be no instruction at all.
            sure = not sentence.question or "pauses" in clause.cues and "you" in clause.words
            scene.quote("constraint", "active" if sure else "stated", kind, "customer", clause)
    return used


def weigh_releases(scene: Scene) -> list[Sentence]:
    """Hold the message against each live hold, and return the sentences that lifted one."""
    holds = [hold for hold in scene.fold.recent("customer", "hold") if hold.status in LIVE]
    if not holds:
        return []
    used = []
    question = scene.heard.questions[-1] if scene.heard and scene.heard.questions else None
    for sentence in scene.reading.own:
        assent = question is not None and "yes" in sentence.cues and "no" not in sentence.cues
        if not (sentence.terms or question or sentence.cues & {"releases", "ready", "still"}):
            continue
        issue = scene.issue_of(sentence)
        candidates = [hold for hold in holds if hold.status in LIVE and not apart(hold.issue, issue)]
        if lifted := _lifted(scene, sentence, candidates, question, issue):
            scene.move(lifted, "lifted", sentence)
            used.append(sentence)
            continue
        for hold in candidates:
            _weigh_words(scene, hold, sentence, question if assent else None)
    return used


def weigh_agent_words(scene: Scene) -> None:
    """The agent cannot lift a hold. If it says that it has, though, the hold is no longer certain."""
    for sentence in scene.reading.own:
        if "moves_on" in sentence.cues and not sentence.question and not sentence.cues & {"later", "until", "negation"}:
            for hold in scene.fold.recent("customer", "hold"):
                later = scene.fold.later.get(hold.id)
                if hold.status == "active" and later and scene.age(later[-1]) == 0:
                    scene.move(hold, "stated", sentence)


def subject_of(text: str) -> frozenset[str]:
    return _subject(text)[0]


@lru_cache(maxsize=4096)
def _subject(text: str) -> tuple[frozenset[str], bool]:
    """What a hold is about, and whether it is meant to end."""
    return _about(terms_of(text)), bool(cues_of(text) & {"until", "pauses"})


def _about(terms: dict[str, float]) -> frozenset[str]:
    return frozenset("send" if term in _SENDING else term for term in terms if term not in _ABOUT_HOLDING)


def _constraint_type(words: Sentence) -> str | None:
    cues = words.cues
    if cues & {"prohibits", "pauses", "needs_leave"} or (cues & {"keeps", "unwanted"} and "until" in cues and not words.question):
        return None if "retracts" in cues or "withdraws" in cues else "hold"
    if "instructs" in cues and not words.question:
        return "instruction"
    if "deadline" in cues and any(value.type in ("date", "time") for value in words.values):
        return "deadline"
    return None


def _separate(sentence: Sentence) -> list[Sentence]:
    """One clause for each instruction in the sentence, each with the conditions that follow it."""
    clauses = sentence.clauses()
    starts = [
        clause
        for clause in clauses
        if clause.terms and (_constraint_type(clause) or clause.cues & {"releases", "requests"}) and "later" not in clause.cues
    ]
    if len(starts) < 2:
        return [sentence]
    edges = [0, *(clause.start - sentence.start for clause in starts[1:]), len(sentence.text)]
    parts = [sentence.part(start, start + len(sentence.text[start:end].rstrip(" ,;"))) for start, end in zip(edges, edges[1:], strict=False)]
    return [part for part, first in zip(parts, starts, strict=True) if _constraint_type(first)] or [sentence]


def _lifted(
    scene: Scene, sentence: Sentence, holds: list[Record], question: Sentence | None, issue: str | None
) -> Record | None:
    """The hold that this sentence certainly lifts."""
    if sentence.question or sentence.cues & {"later", "unsure"} or not holds:
        return None
    clauses = sentence.clauses()
    release = next((clause for clause in clauses if "releases" in clause.cues), None)
    if release and (rest := next((c for c in clauses if c.start > release.end and c.words[:1] == ["and"]), None)) and not release.terms.keys() - _ABOUT_HOLDING:
        release = sentence.part(release.start - sentence.start, rest.end - sentence.start)  # "go ahead and ..."
    if release is None and question and "yes" in sentence.cues and "asks_leave" in question.cues and "negation" not in question.cues:
        asked = _about(question.terms)
        agreed = [hold for hold in holds if not subject_of(hold.value).isdisjoint(asked) and _covers(subject_of(hold.value), asked)]
        return agreed[0] if len(agreed) == 1 and not sentence.cues & {"negation", "still", "until"} and "but" not in sentence.words else None
    if release is None or release.cues & {"prohibits", "pauses", "until", "still"}:
        return None
    if "negation" in release.cues and "retracts" not in release.cues:
        return None
    named = _about(release.terms) - {term for value in release.values for term in terms_of(value.text) if issue}
    if question and not named - _VERBS and "retracts" not in release.cues:
        named |= _about(question.terms)
    matching = [hold for hold in holds if _covers(subject_of(hold.value), named)]
    if issue and any(hold.issue == issue for hold in matching):
        matching = [hold for hold in matching if hold.issue == issue]
    elif not named:  # a bare "go ahead" lifts only a hold that is meant to end, and only while it is still the topic
        retracts = "retracts" in release.cues
        matching = [hold for hold in matching if retracts or (_subject(hold.value)[1] and scene.age(hold) <= NEAR)]
    return matching[0] if len(matching) == 1 else None


def _covers(subject: frozenset[str], named: frozenset[str]) -> bool:
    """Whether a release speaks of the same act on the same thing: sending the invoice is not sending the sofa."""
    verbs, things = named & _VERBS, named - _VERBS
    if verbs and subject & _VERBS and not verbs & subject:
        return False
    return 2 * len(things & subject) >= len(things) + (len(things) == 2)


def _weigh_words(scene: Scene, hold: Record, sentence: Sentence, agreed: Sentence | None) -> None:
    subject, temporary = _subject(hold.value)
    cues = sentence.cues
    shared = subject & _about({**sentence.terms, **(agreed.terms if agreed else {})})
    on_subject = bool(shared - _VERBS or (shared and "releases" in cues))
    near = scene.age(hold) <= NEAR and scene.sentence_of(hold) is not None
    bare_release = "releases" in cues and not _about(sentence.terms) - _VERBS and agreed is None
    if sentence.question and not (on_subject and cues & {"requests", "releases"}):
        return
    if _constraint_type(sentence) and "releases" not in cues:
        return  # it is a record of its own
    said = scene.sentence_of(hold)
    foreign = bool(sentence.terms) and not (sentence.english and (said is None or said.english))
    answering = scene.heard is not None and bool(scene.heard.questions)
    signals = cues & {"releases", "ready", "requests", "changes", "withdraws"} or foreign
    may_lift = bool(signals or (on_subject and (agreed or near) and "negation" not in cues)) and not cues & {"still", "later"}
    may_lift &= bool(cues & {"releases", "requests"}) or not scene.reading.cues & {"still", "later"}
    # The first thing said after a hold is often its end, in words that no list could hold.
    next_words = scene.age(hold) == 1 and len(sentence.terms) > 1 and not (sentence.values or answering or scene.reading.cues & _UNRELATED)
    asked_leave = answering and any("asks_leave" in q.cues and not subject.isdisjoint(_about(q.terms)) for q in scene.heard.questions)  # type: ignore[union-attr]
    doubt = may_lift and (on_subject or (temporary and (bare_release or (near and not (agreed and sentence.bare)))))
    if doubt or (next_words and (len(scene.reading.own) > 1 or (temporary and "negation" not in cues))) or (asked_leave and not cues & {"no", "still"}):
        scene.move(hold, "stated", sentence)
        scene.remark(hold, sentence)
    elif on_subject or (near and not sentence.bare and (scene.age(hold) == 1 or signals)):
        scene.remark(hold, sentence)
