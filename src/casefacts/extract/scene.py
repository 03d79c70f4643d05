"""What the rules may see while they read one message, and how they write down what they find."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from casefacts.extract.reading import Reading, Sentence
from casefacts.extract.values import ISSUE_WORDS, Value
from casefacts.language.cues import word_class
from casefacts.language.words import shape_of, term_of
from casefacts.records.fold import Fold
from casefacts.records.record import Change, Kind, Record, Source, Speaker, may_move

_PRONOUNS = word_class("object")


@dataclass(slots=True)
class Scene:
    fold: Fold
    event: int
    turn: int
    at: float
    author: str | None
    speaker: Speaker
    reading: Reading
    heard: Reading | None  # what the other side said last
    heard_in: int  # and in which event
    reading_of: Callable[[int], Reading]
    call_of: Callable[[Source], tuple[str, frozenset[str]]]  # the tool's name, and the values that it was given
    records: list[Record] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def span(self, part: Sentence | Value) -> Source:
        return Source(self.event, part.start, part.end)

    def add(
        self,
        kind: Kind,
        status: str,
        type: str,
        value: str,
        by: Speaker,
        source: Source,
        key: str | None = None,
        issue: str | None = None,
        replaces: Record | None = None,
        about: Record | None = None,
        **fields: Any,
    ) -> Record:
        record_id = f"{self.event}.{len(self.records) + 1}"
        links = (replaces.id if replaces else None, about.id if about else None)
        fields = {"author": self.author, **fields, "at": self.at, "turn": self.turn}
        record = Record(record_id, kind, status, type, value, by, source, key, issue, *links, **fields)
        self.records.append(record)
        self.fold.add(record)
        return record

    def quote(
        self, kind: Kind, status: str, type: str, by: Speaker, words: Sentence, replaces: Record | None = None
    ) -> Record:
        """A record whose value is the clause that stated it."""
        issue = self.issue_of(words) or (replaces.issue if replaces else None)
        return self.add(kind, status, type, words.text, by, self.span(words), issue=issue, replaces=replaces)

    def remark(self, about: Record, words: Sentence, by: Speaker = "customer") -> None:
        """Keep later words beside the record that they may bear on."""
        source = self.span(words)
        if all(other.source != source for other in self.fold.later.get(about.id, ())[-4:]):
            self.add(about.kind, "stated", "remark", words.text, by, source, issue=about.issue, about=about)

    def move(self, record: Record, status: str, evidence: Source | Sentence | Value) -> None:
        """Change a record's status, unless the application has had its say: what it declares outranks extraction."""
        contests_a_declared_fact = record.status == "disputed" and record.about in self.fold.declared
        source = evidence if isinstance(evidence, Source) else self.span(evidence)
        if record.declared or contests_a_declared_fact or not self.overrule(record, status, source):
            return
        if record.type in ("request", "preference", "guess") and status in ("stated", "superseded", "cancelled"):
            self._doubt_values_in(record, source)

    def overrule(
        self, record: Record, status: str, source: Source, author: str | None = None, reason: str | None = None
    ) -> bool:
        """Change any record's status, where the transition is legal."""
        if record.status == status or not may_move(record.kind, record.status, status):
            return False
        self.changes.append(Change(record.id, status, source, self.at, author, reason))
        self.fold.change(self.changes[-1])
        return True

    def _doubt_values_in(self, clause: Record, evidence: Source) -> None:
        """When "put it in Frankfurt" may no longer stand, neither may Frankfurt. Ids and the like outlast any wish."""
        said = {value.term for sentence in self.reading.own for value in sentence.values}
        for record in self.fold.of_event[clause.source.event] if not evidence.call else ():
            inside = (clause.source.start or 0) <= (record.source.start or 0) < (clause.source.end or 0)
            if (
                inside
                and record.type in ("name", "date", "time", "quantity", "text")
                and term_of(record.value) not in said
            ):
                self.move(record, "stated", evidence)

    def age(self, record: Record) -> int:
        """How many customer messages ago the record was made."""
        return self.turn - record.turn

    def near(self, by: Speaker, types: Iterable[str], within: int) -> list[Record]:
        """The records of the last few turns, newest first."""
        found = []
        for kind in types:
            for record in self.fold.recent(by, kind):
                if self.age(record) > within:
                    break
                found.append(record)
        return sorted(found, key=lambda record: (record.source.event, record.source.start or 0), reverse=True)

    def sentence_of(self, record: Record) -> Sentence | None:
        if record.source.start is None or record.source.call:
            return None
        reading = self.reading if record.source.event == self.event else self.reading_of(record.source.event)
        return reading.sentence_at(record.source.start)

    def rivals(self, one: Record, other: Record) -> bool:
        """Whether two fields came from different tools that were asked about the same thing."""
        (name, given), (other_name, other_given) = self.call_of(one.source), self.call_of(other.source)
        return (
            name != other_name
            and not apart(one.issue, other.issue)
            and (not given.isdisjoint(other_given) or not given | other_given)
        )

    def issue_named(self, value: Value) -> str | None:
        """The issue that an id stands for, in the spelling under which the case first met it."""
        if value.type != "id":
            return None
        known = self.known_issue(value.text)
        if known or not ISSUE_WORDS.isdisjoint(word.rstrip("s") for word in value.label.lower().split()):
            return known or value.text
        if value.label:
            return None
        return value.text if shape_of(value.text) in self.fold.issue_shapes else None

    def known_issue(self, text: str) -> str | None:
        return self.fold.issue_spellings.get(term_of(text))

    def issue_of(self, words: Sentence) -> str | None:
        """The one issue that a clause is about. With two in view it is none: a wrong one would blur them."""
        sentence = self.reading.sentence_at(words.start) or words
        views = [words.values, sentence.values, [value for own in self.reading.own for value in own.values]]
        if self.heard and (sentence.bare or not _PRONOUNS.isdisjoint(words.words)):
            views.append([value for heard in self.heard.own for value in heard.values])
        for values in views:
            if issues := {issue for value in values if (issue := self.issue_named(value))}:
                return issues.pop() if len(issues) == 1 else None
        return None


def apart(one: str | None, other: str | None) -> bool:
    """Whether two things are known to belong to different issues."""
    return bool(one and other and one != other)
