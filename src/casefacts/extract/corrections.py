"""Whether a new value corrects an earlier one, joins it, or leaves the matter open.

An earlier value is replaced only when the words single it out. It stays beside the new one only when something shows
that they are two things. In between lies "unsure", which is where most phrasings that no rule knows end up.
"""

import re
from difflib import SequenceMatcher
from typing import Literal, TypeAlias

from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.extract.values import ID_WORDS, Value, unit_of
from casefacts.language.cues import cues_of, stem_class
from casefacts.language.words import term_of, terms_of
from casefacts.records.record import Record

Verdict: TypeAlias = Literal["replaces", "unsure", "joins"]
NEAR = 3
# A case usually has one of each of these, so a correction finds its mark from any distance.
SINGULAR = ("address", "email", "phone")
# A bare number can stand in for any of these: "make it 130".
_COUNTED = ("quantity", "amount", "date", "time", "percent", "number", "id")
_GENERIC = stem_class("generic") | stem_class("verb")
_CORRECTING = stem_class("correcting")
_PLAIN = frozenset(terms_of("new old current correct right real actual full number"))
_ANY_DISTANCE = 10**9
_OWNER = re.compile(r"(?i)\b(?:my|our) (\w{2,20})['’]s (?:\w{1,20} ){1,3}$")
_APOLOGY = re.compile(r"(?i)\b(?:sorry|apologies|apologi[sz]e) (?:for|about|to)\b")


def comparable(record: Record, value: Value) -> bool:
    kinds = (record.type, value.type)
    if value.in_format:
        return record.type == "id" and record.key == value.label
    if "number" in kinds:
        if "id" in kinds:
            return len(record.value) == len(value.text)
        return record.type in _COUNTED and value.type in ("number", "quantity")
    if kinds == ("id", "id") and not _label_terms(record.key) & _label_terms(value.label):
        old, new = record.value.lstrip("#"), value.text.lstrip("#")
        same_make = old.isdigit() == new.isdigit() and any(map(str.isdigit, old)) == any(map(str.isdigit, new))
        return abs(len(old) - len(new)) <= 2 and same_make
    return record.type == value.type and unit_of(record.type, record.value) == value.unit


class Comparison:
    """One new value of the customer's, held against those that they gave before."""

    def __init__(self, scene: Scene, value: Value, sentence: Sentence, issue: str | None) -> None:
        self.scene, self.value, self.sentence, self.cues = scene, value, sentence, scene.reading.cues
        self.names_its_issue = issue is not None and term_of(issue) == value.term
        self.issue = None if value.type == "id" else issue
        self.corrects, self.hesitates = "corrects" in self.cues, "hesitates" in self.cues
        self.identifies = value.type == "id" or value.type in SINGULAR

    def weigh(self) -> tuple[list[Record], Verdict]:
        """The earlier values that this one may be replacing, and what the words settle about them."""
        rivals = self._rivals()
        own = [record for record in rivals if record.source.event == self.scene.event]
        if own and self.value.type != "name" and (verdict := self._within_the_message(own[0])) != "joins":
            return own[:1], verdict
        rivals = [record for record in rivals if record not in own]
        adds = "adds" in self.sentence.cues or ("adds" in self.cues and "corrects" not in self.sentence.cues)
        respelled = self.value.type == "name" and any(map(self._resembles, rivals[:2]))
        if not rivals or (adds and not self.corrects and not respelled):
            return [], "joins"
        alike = [record for record in rivals if not self._named_differently(record)]
        if not alike:
            near = [record for record in rivals if self.scene.age(record) <= NEAR]
            return near, "unsure" if near and (self.corrects or self.hesitates) else "joins"
        likely = self._most_likely(alike)
        if not likely or self._only_asks():
            return [], "joins"
        asks = self.sentence.question and not self.corrects
        if len(likely) > 1 or adds or asks or self.sentence.cues & {"unsure", "supposes"}:
            return likely, "unsure"
        if self._is_another_persons(likely[0]):
            return likely, "unsure" if self.corrects or self.hesitates else "joins"
        if self.value.type in ("name", "text"):
            return likely, self._between_names(likely[0], alone=len(alike) == 1)
        return likely, self._with_a_cue(likely[0]) or self._without_one(likely[0])

    def _rivals(self) -> list[Record]:
        value, sentence, scene = self.value, self.sentence, self.scene
        if value.type == "number" and not (sentence.bare or value.label or self.corrects or self.hesitates):
            return []
        if self.names_its_issue and any(other.type not in ("id", "name") for other in sentence.values):
            return []  # in "for order B, I meant 82 Hill Street", B only says which order
        types = _COUNTED if value.type == "number" else (value.type, "number")
        reach = _ANY_DISTANCE if self.corrects or value.type in SINGULAR else NEAR
        return [
            record
            for record in scene.near("customer", types, reach)
            if record.status in ("current", "stated", "disputed")
            and (record.type == value.type or (scene.age(record) <= 1 and (self.corrects or self.hesitates)))
            and comparable(record, value)
            and term_of(record.value) != value.term
            and not apart(record.issue, self.issue)
        ]

    def _within_the_message(self, old: Record) -> Verdict:
        """In "12 May, no wait, 16 May", only the words between the two can make one correct the other."""
        between = self.scene.reading.text[old.source.end : self.value.start]
        cues = cues_of(between)
        if "adds" in cues or not cues & {"corrects", "hesitates"}:
            return "joins"
        return "replaces" if "corrects" in cues and len(terms_of(between)) <= 3 else "unsure"

    def _only_asks(self) -> bool:
        """A date or an amount in a lone question is about the question."""
        lone = self.sentence.question and len(self.scene.reading.own) == 1
        return lone and not self.identifies and not self.cues & {"corrects", "hesitates", "requests"}

    def _most_likely(self, rivals: list[Record]) -> list[Record]:
        """Narrow the rivals by each kind of evidence in turn. More than one left means that nothing settles it."""
        label, evidence = _label_terms(self.value.label), False
        for test in (
            lambda record: self.issue is not None and record.issue == self.issue,
            lambda record: not label.isdisjoint(_label_terms(record.key)),
            self._resembles,
            self._shares_subject,
        ):
            if passing := list(filter(test, rivals)):
                rivals, evidence = passing, True
        if near := [record for record in rivals if self.scene.age(record) <= NEAR]:
            rivals = near
        elif self.value.type not in SINGULAR and (not evidence or self._answers_the_agent(rivals)):
            return []
        return [record for record in rivals if record.status != "stated"] or rivals[:1]

    def _between_names(self, old: Record, alone: bool) -> Verdict:
        """Too many things have a name for nearness to single one out."""
        age = self.scene.age(old)
        if self.corrects:
            return "replaces" if (self.value.label and old.key) or (age <= 1 and alone) else "unsure"
        same_question = self.sentence.bare and age == 1 and self.value.label == old.key
        hinted = self.cues & {"hesitates", "no", "disowns"} or self._resembles(old)
        return "unsure" if same_question or (hinted and age <= NEAR) else "joins"

    def _with_a_cue(self, old: Record) -> Verdict | None:
        value, sentence, text = self.value, self.sentence, self.scene.reading.text
        starred = text[value.end : value.end + 2].rstrip() == "*" and "*" not in text[: value.start]
        if not (self.corrects or starred):
            return None
        if "corrects" in cues_of(text[max(sentence.start, value.start - 20) : value.start]):
            return "replaces"
        if self._asked_for_another() and not self._resembles(old):
            return "unsure"
        if sum(other.type == value.type for own in self.scene.reading.own for other in own.values) > 1:
            return "unsure"
        if self.identifies or self._shares_subject(old):
            return "replaces"
        # "My mistake, the lens check was on 23 March" may bring in a second thing, not correct the first.
        clause = next((part for part in sentence.clauses() if value in part.values), sentence)
        new_subject = len(self._own_words() - _CORRECTING) > 3 and "corrects" not in clause.cues
        in_passing = "corrects" not in sentence.cues and self.scene.age(old) > 1
        return "unsure" if new_subject or in_passing else "replaces"

    def _without_one(self, old: Record) -> Verdict:
        scene, cues, age = self.scene, self.cues, self.scene.age(old)
        if age > NEAR:
            return "unsure"
        failed = [call for call in scene.near("tool", ("lookup",), 1) if call.status == "failed"]
        if any(old.value.lstrip("#") in call.value for call in failed):
            return "replaces"  # a second try, after a tool did not find the first
        terse = self.hesitates and "no" not in cues and len(self._own_words()) <= 1
        terse = terse and not _APOLOGY.search(self.sentence.text)
        disowned = "disowns" in cues and (self._resembles(old) or self.sentence.bare or self.hesitates)
        if age == 1 and (terse or (disowned and "someone" not in cues)):
            return "replaces"
        if self.hesitates or "disowns" in cues:
            return "unsure"
        someone_elses = self.identifies and "someone" in self.sentence.cues
        return "joins" if someone_elses or self._asked_for_another() or not self._may_restate(old) else "unsure"

    def _is_another_persons(self, old: Record) -> bool:
        """As in "my husband's email is ...", after words that did not speak of him."""
        owner = _OWNER.search(self.sentence.text, 0, self.value.start - self.sentence.start)
        said = self.scene.sentence_of(old)
        return self.identifies and owner is not None and said is not None and owner[1].lower() not in said.text.lower()

    def _asked_for_another(self) -> bool:
        asked = self.scene.heard.questions if self.scene.heard else []
        return any(question.cues & {"adds", "asks_for_more"} for question in asked)

    def _may_restate(self, old: Record) -> bool:
        """Amounts and dates come up all the time. A later, plain, unrelated sentence casts no doubt on one."""
        if self.identifies or self.scene.age(old) <= 1 or self.sentence.bare or self._shares_subject(old):
            return True
        explains = len(self.scene.reading.own) > 1 or "," in self.sentence.words
        return explains or bool(self.cues & {"chooses", "requests", "prefers"})

    def _own_words(self) -> set[str]:
        return self.sentence.terms.keys() - terms_of(f"{self.value.text} {self.value.label}").keys() - _GENERIC

    def _shares_subject(self, old: Record) -> bool:
        said = self.scene.sentence_of(old)
        subject = said.terms.keys() - _GENERIC - terms_of(old.value).keys() if said else set()
        return any(not subject.isdisjoint(own.terms) for own in self.scene.reading.own)

    def _resembles(self, old: Record) -> bool:
        one, other = old.value.lower(), self.value.text.lower()
        if self.value.type == "amount":  # two digits changed places
            return self.corrects and sorted(one) == sorted(other)
        retypable = self.value.type in ("id", "phone", "email", "name") and abs(len(one) - len(other)) <= 2
        return retypable and SequenceMatcher(None, one, other).ratio() >= 0.75

    def _named_differently(self, old: Record) -> bool:
        """Only a real name counts, such as "billing address". The verb before a number does not."""
        value, said = self.value, self.scene.sentence_of(old)
        if value.type == "id" and value.label not in self.sentence.text and self._resembles(old):
            return False  # the label is only the question's
        both = [value, *(other for other in (said.values if said else ()) if other.start == old.source.start)]
        named = all(one.named or (one.type == "id" and ID_WORDS & set(one.label.lower().split())) for one in both)
        labels = _label_terms(old.key), _label_terms(value.label)
        whole = [terms_of(label or "").keys() - _CORRECTING - _PLAIN for label in (old.key, value.label)]
        two_of_a_kind = bool(whole[0] & whole[1] and whole[0] - whole[1] and whole[1] - whole[0])
        return named and (two_of_a_kind or (all(labels) and labels[0].isdisjoint(labels[1])))

    def _answers_the_agent(self, rivals: list[Record]) -> bool:
        """Whether the agent has just named another value of this type, which is then the one being corrected."""
        heard = self.scene.heard.own if self.scene.heard else []
        named = {other.term for sentence in heard for other in sentence.values if other.type == self.value.type}
        return bool(named) and named.isdisjoint(term_of(record.value) for record in rivals)


def _label_terms(label: str | None) -> set[str]:
    return terms_of(label or "").keys() - _GENERIC
