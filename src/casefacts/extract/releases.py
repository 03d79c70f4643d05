"""The later words that may lift a hold.

A hold is `lifted` only by a release that names its subject, or that can mean nothing else. Words that might be a
release make it `stated`. Either way they are kept beside it.
"""

import re

from casefacts.extract.holds import about, constraint_type, is_meant_to_end, subject_of
from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import stem_class, word_class
from casefacts.language.words import terms_of, tokens
from casefacts.records.record import Record

NEAR = 3
_LIVE = ("active", "stated")
_VERBS = stem_class("verb")
_NEUTRAL = frozenset(terms_of("place run process submit start"))  # acts that fit any held thing
_NOT_ORDERS = word_class("withholding")
_PRONOUNS = frozenset({"it", "them"})
_SECOND_THOUGHTS = frozenset({"wait", "dont", "scratch", "hold", "hang", "actually"})
_IDLE = _VERBS | frozenset(terms_of("wait scratch hang actually second thought thoughts"))
_OTHERS = frozenset({"other", "others", "another", "rest", "remaining", "else"})
# Someone else's "go ahead" is not the customer's.
_HEARSAY = re.compile(r"(?i)(?<!\bI )(?<!\bwe )\b(?:says|said|tells|told|reckons|claims)\b[^,;]*\b(?:go|can|could)\b")
_NOT_NOW = frozenset({"still", "later"})
_ELSEWHERE = _NOT_NOW | {"adds", "corrects", "insists", "prohibits", "unsure"}


def weigh_releases(scene: Scene) -> list[Sentence]:
    """Hold the customer's message against each live hold, and return the sentences that lifted one."""
    holds = [hold for hold in scene.fold.recent("customer", "hold") if hold.status in _LIVE]
    used = []
    for sentence in scene.reading.own if holds else ():
        if sentence.question and "requests" not in sentence.cues:
            continue
        words = _Words(scene, sentence)
        candidates = [hold for hold in holds if hold.status in _LIVE and not apart(hold.issue, words.issue)]
        if lifted := words.lifts(candidates):
            scene.move(lifted, "lifted", sentence)
            used.append(sentence)
        elif "releases" in sentence.cues or not constraint_type(sentence):  # a new hold is a record of its own
            for hold in candidates:
                words.weigh(hold)
    return used


def weigh_agent_words(scene: Scene) -> None:
    """The agent cannot lift a hold. If it says that it has, though, the hold is no longer certain."""
    for sentence in scene.reading.own if "moves_on" in scene.reading.cues else ():
        if "moves_on" in sentence.cues and not sentence.question and not sentence.cues & {"later", "until", "negation"}:
            for hold in scene.fold.recent("customer", "hold"):
                later = scene.fold.later.get(hold.id)
                if hold.status == "active" and later and scene.age(later[-1]) == 0:
                    scene.move(hold, "stated", sentence)


class _Words:
    """One sentence of the customer's, as it may bear on a hold."""

    def __init__(self, scene: Scene, sentence: Sentence) -> None:
        self.scene, self.sentence, self.cues = scene, sentence, sentence.cues
        self.issue = scene.issue_of(sentence)
        self.question = scene.heard.questions[-1] if scene.heard and scene.heard.questions else None
        self.agreed = self.question if "yes" in self.cues and "no" not in self.cues else None
        self.named = about(sentence.terms | self.agreed.terms if self.agreed else sentence.terms)
        self.bare_release = "releases" in self.cues and self.named <= _VERBS and not self.agreed

    def lifts(self, holds: list[Record]) -> Record | None:
        """The one hold that the sentence certainly lifts."""
        if self.sentence.question or self.cues & {"later", "unsure"} or _HEARSAY.search(self.sentence.text):
            return None
        if release := self._release():
            matching = [hold for hold in self._released_by(release, holds) if _ends_all_of(hold, release, self.issue)]
        elif self.agreed and "asks_leave" in self.agreed.cues and "negation" not in self.agreed.cues:
            matching = self._agreed_to(self.agreed, holds)
        else:
            return None
        return matching[0] if len(matching) == 1 and not self._taken_back() else None

    def weigh(self, hold: Record) -> None:
        scene, sentence, cues = self.scene, self.sentence, self.cues
        subject = subject_of(hold.value)
        shared, age = subject & self.named, scene.age(hold)
        if age > NEAR and not shared and not self.bare_release:
            return
        on_subject = bool(shared - _VERBS or (shared and "releases" in cues))
        if sentence.question and not on_subject:
            return
        near = age <= NEAR and scene.sentence_of(hold) is not None
        signalled = self._signals(hold, on_subject)
        may_lift = signalled or (
            on_subject and (near or bool(self.agreed)) and not sentence.values and "negation" not in cues
        )
        put_off = cues & _NOT_NOW or (scene.reading.cues & _NOT_NOW and not cues & {"releases", "requests"})
        only_a_yes = self.agreed and sentence.bare
        in_reach = (
            on_subject
            or (self.bare_release and near)
            or (is_meant_to_end(hold.value) and (self.bare_release or (near and not only_a_yes)))
        )
        if (may_lift and in_reach and not put_off) or (near and self._may_end(hold, subject)):
            scene.move(hold, "stated", sentence)
            scene.remark(hold, sentence)
        elif on_subject or (near and (signalled or (age == 1 and cues & _NOT_NOW))):
            scene.remark(hold, sentence)

    def _taken_back(self) -> bool:
        """Second thoughts further on in the message, about nothing new: "Actually no, wait." """
        after = [part for own in self.scene.reading.own for part in own.clauses() if part.start > self.sentence.start]
        last = max((part.start for part in after if "releases" in part.cues), default=-1)
        return any(
            part.start > last and not _SECOND_THOUGHTS.isdisjoint(part.words) and about(part.terms) <= _IDLE
            for part in after
        )

    def _signals(self, hold: Record, on_subject: bool) -> bool:
        if self.cues & {"releases", "requests", "changes", "withdraws"}:
            return True
        if "ready" in self.cues and (on_subject or self.scene.age(hold) <= 2):
            return True
        # No cue can be trusted to have noticed a release in another language.
        said = self.scene.sentence_of(hold)
        foreign_hold = said is None or not said.english
        return (
            bool(self.sentence.terms) and (foreign_hold or len(self.sentence.words) > 3) and not self.sentence.english
        )

    def _may_end(self, hold: Record, subject: frozenset[str]) -> bool:
        """The next thing said after a hold, or any answer to "may I go ahead?", can end it in any words."""
        reading, sentence = self.scene.reading, self.sentence
        if self.question:
            asked = about(self.question.terms)
            asks_leave = "asks_leave" in self.question.cues and not _PRONOUNS.isdisjoint(self.question.words[1:])
            return (asks_leave or (bool(subject & asked) and len(sentence.terms) <= 1)) and not self.cues & {
                "no",
                "still",
            }
        if self.scene.age(hold) != 1 or sentence.values or reading.questions or reading.cues & _ELSEWHERE:
            return False
        tells_a_story = len(reading.own) > 1 or (is_meant_to_end(hold.value) and "negation" not in self.cues)
        return (
            tells_a_story
            and "yes" not in self.cues
            and bool(sentence.terms or not _PRONOUNS.isdisjoint(sentence.words))
        )

    def _release(self) -> Sentence | None:
        sentence, own = self.sentence, self.scene.reading.own
        if "releases" not in self.cues:
            return sentence if len(own) > 1 and sentence is own[-1] and _is_an_order(sentence) else None
        clauses = sentence.clauses()
        release = next((clause for clause in clauses if "releases" in clause.cues), None)
        if release and not about(release.terms):  # "go ahead and ..." is about what follows
            rest = next(
                (clause for clause in clauses if clause.start > release.end and clause.words[:1] == ["and"]), None
            )
            return sentence.part(release.start - sentence.start, rest.end - sentence.start) if rest else release
        return release

    def _released_by(self, release: Sentence, holds: list[Record]) -> list[Record]:
        retracts = "retracts" in release.cues
        if release.cues & {"prohibits", "pauses", "until", "not_yet", "still"} or (
            "negation" in release.cues and not retracts
        ):
            return []
        named = about(release.terms) - {term for value in release.values if self.issue for term in terms_of(value.text)}
        if _is_an_order(release) and not named & (_VERBS - _NEUTRAL):
            named = frozenset()
        if self.question and named <= _VERBS and not retracts:
            named |= about(self.question.terms)
        matching = [hold for hold in holds if _covers(subject_of(hold.value), named)]
        if self.issue and any(hold.issue == self.issue for hold in matching):
            return [hold for hold in matching if hold.issue == self.issue]
        if "with" in release.words and not named:  # "the pads are fine, go ahead with those"
            matching = [hold for hold in matching if about(self.sentence.terms) <= subject_of(hold.value) | _VERBS]
        if named or retracts:
            return matching
        # A bare "go ahead" lifts only a hold that is meant to end, and only while it is still the topic.
        return [hold for hold in matching if is_meant_to_end(hold.value) and self.scene.age(hold) <= NEAR]

    def _agreed_to(self, question: Sentence, holds: list[Record]) -> list[Record]:
        if self.cues & {"negation", "still", "until"} or "but" in self.sentence.words:
            return []
        asked = about(question.terms)
        named = [hold for hold in holds if asked & subject_of(hold.value) and _covers(subject_of(hold.value), asked)]
        if named or len(asked) > 1 or _PRONOUNS.isdisjoint(question.words[1:]):
            return named
        return [
            hold for hold in holds if is_meant_to_end(hold.value) and self.scene.age(hold) <= 2
        ]  # "So can we send it?"


def _ends_all_of(hold: Record, release: Sentence, issue: str | None) -> bool:
    """A release of another thing, for another day, or of one act out of two, leaves something held."""
    held = tokens(hold.value)
    if _OTHERS.intersection(release.words).difference(held) and not (issue and issue == hold.issue):
        return False
    for value in release.values:
        booked_for = release.text[: value.start - release.start].endswith("for ")
        if value.type in ("date", "time") and value.text.lower() != "today" and not booked_for:
            return False
    named = about(release.terms) & _VERBS
    for place in (place for place, word in enumerate(held) if word in ("or", "nor")):
        acts = [subject_of(" ".join(words)) & _VERBS for words in (held[:place], held[place + 1 : place + 2])]
        if named and all(acts) and not all(act & named for act in acts):
            return False
    return True


def _is_an_order(words: Sentence) -> bool:
    """A verb and a pronoun, as in "Flip them." Any verb will do."""
    plain = [word for word in words.words if word.isalnum()]
    is_verb = len(words.terms) == 1 and plain[0] not in _NOT_ORDERS and not plain[0].endswith(("ed", "ing"))
    return len(plain) == 2 and plain[1] in _PRONOUNS and is_verb


def _covers(subject: frozenset[str], named: frozenset[str]) -> bool:
    """Whether a release speaks of the same act on the same thing: sending the invoice is not sending the sofa."""
    verbs, things = named & _VERBS, named - _VERBS
    if subject & _VERBS and not verbs - {"order"} <= subject:  # many such verbs are nouns as well, so each must match
        return False
    return 2 * len(things & subject) >= len(things) + (len(things) == 2)
