"""The records of one case: the fold of its events. Records are added and change status; none is ever removed."""

from collections import defaultdict, deque
from collections.abc import Iterator

from casefacts.errors import InputError
from casefacts.language.words import shape_of, term_of
from casefacts.records.record import Change, Record

# Extraction compares new words with this many of the newest records of each sort, so a turn's cost has a ceiling.
RECENT = 48


class Fold:
    def __init__(self) -> None:
        self.records: dict[str, Record] = {}
        self.of_event: dict[int, list[Record]] = defaultdict(list)
        self.later: dict[str, list[Record]] = defaultdict(list)  # by the id of the record that they are about
        self.successor: dict[str, Record] = {}  # by the id of the record that it replaced
        self.replaced: dict[str, Record] = {}  # the customer's superseded values, by their term
        self.issues: dict[str, Record] = {}  # the first record of each order, ticket or booking, by its id
        self.issue_spellings: dict[str, str] = {}  # those ids, by their term
        self.issue_shapes: set[str] = set()
        self.touched: set[int] = set()  # events whose records changed since a packet last looked
        self.said: dict[tuple[str, str], Record] = {}  # the newest record of each value, by source and term
        self.declared: dict[str, Record] = {}  # what the application has made, mapped or changed
        self.readings: dict[tuple[str, str | None], list[Record]] = {}  # its facts, by key and issue
        self._recent: dict[tuple[str, str], deque[Record]] = defaultdict(lambda: deque(maxlen=RECENT))

    def add(self, record: Record) -> None:
        record.history.append(Change(record.id, record.status, record.source, record.at, record.author))
        self.records[record.id] = record
        self.of_event[record.source.event].append(record)
        self._recent[record.by, record.type].append(record)
        self.touched.add(record.source.event)
        if record.kind == "fact" and record.type not in ("remark", "guess", "preference"):
            self.said[record.by, term_of(record.value)] = record
        if record.declared:
            self.declared[record.id] = record
            if record.type == "field" and record.key:
                own = self.readings.get((record.key, record.issue), ())
                live = [one for one in own if one.status != "superseded" or one.id in self.later]
                self.readings[record.key, record.issue] = [*live, record]
        if record.issue and record.issue not in self.issues:
            self.issues[record.issue] = record
            self.issue_spellings.setdefault(term_of(record.issue), record.issue)
            self.issue_shapes.add(shape_of(record.issue))
        if record.about:
            self.later[record.about].append(record)
            self.touched.add(self.records[record.about].source.event)
        if record.replaces:
            self.successor[record.replaces] = record
            old = self.last_with_a_value(self.records[record.replaces])
            if old.by != "tool" and old.value and record.value:
                self.replaced[term_of(old.value)] = old
                self.touched.update(range(old.source.event, min(record.source.event, old.source.event + 6)))

    def change(self, change: Change) -> None:
        record = self.records[change.record]
        if not record.accepts(change.status, change.declared):
            raise InputError(
                f"a {record.kind} that is {record.status} cannot become {change.status} (record {record.id})"
            )
        record.status = change.status
        record.history.append(change)
        if change.declared and record.kind != "fact":
            record.declared = True
            self.declared[record.id] = record
        self.touched.add(record.source.event)

    def recent(self, by: str, *types: str) -> Iterator[Record]:
        """The newest records of these types from this speaker, newest first within each type."""
        for kind in types:
            if (by, kind) in self._recent:
                yield from reversed(tuple(self._recent[by, kind]))

    def changed_a_wish(self, record: Record) -> bool:
        """Whether the message that made this record was itself a second thought about an earlier wish."""
        return any(
            other.type == "remark" and other.kind != "constraint" for other in self.of_event[record.source.event]
        )

    def as_known(self, issue: str | None) -> str | None:
        """An issue's id, in the spelling under which the case first met it."""
        return issue and self.issue_spellings.get(term_of(issue), issue)

    def superseded(self, text: str) -> Record | None:
        """The record of a value that has been corrected, and has not come back since."""
        old = self.replaced.get(term_of(text))
        if old is None or term_of(self.newest(old).value) == term_of(text):
            return None
        again = (self.said.get((by, term_of(text))) for by in ("customer", "application"))
        return None if any(record and record.status == "current" for record in again) else old

    def earlier(self, record: Record) -> Iterator[Record]:
        """The records that this one has taken the place of, the newest first."""
        while record.replaces:
            record = self.records[record.replaces]
            yield record

    def last_with_a_value(self, record: Record) -> Record:
        """The record itself or, if it is a failed lookup, the reading from before the failure."""
        while not record.value and record.replaces:
            record = self.records[record.replaces]
        return record

    def newest(self, record: Record) -> Record:
        """The end of the chain of corrections that starts at `record`."""
        while record.id in self.successor:
            record = self.successor[record.id]
        return record
