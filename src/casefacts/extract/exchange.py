"""A tool call, read together with its result."""

from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from casefacts.extract import rows
from casefacts.extract.outcomes import Outcome, is_rehearsal, only_reads
from casefacts.extract.rows import Field, Table
from casefacts.extract.values import ID_WORDS, ISSUE_WORDS
from casefacts.language.words import name_parts
from casefacts.records.record import Record, Source
from casefacts.wire.message import Call

if TYPE_CHECKING:
    from casefacts.profile.model import Profile, ToolRules

MOST_ARGUMENTS = 200
LONGEST_SIGNATURE = 600


@dataclass(slots=True, eq=False)
class Exchange:
    call: Call
    call_event: int
    arguments: list[Field]
    issue: str | None  # the one order, ticket or booking that the arguments name
    signature: str  # the name and the arguments, numbers as written and secrets hidden
    reads: bool
    rules: "ToolRules | None"
    record: Record | None = None  # for an action, or a lookup that failed
    result_event: int = 0
    table: Table | None = None
    outcome: Outcome = "unknown"
    timed_out: bool = False  # it failed in a way that leaves open whether it took effect
    shown: str | None = None  # the result as a profile has trimmed it
    earlier: list["Exchange"] = field(default_factory=list)  # the very same call, answered before

    @property
    def acts(self) -> bool:
        """Whether the call changes something, or may have."""
        return self.record is not None and self.record.type == "call" and self.outcome != "read"

    @property
    def unsettled(self) -> bool:
        """Whether it timed out, and the application has not yet said how it ended."""
        return self.timed_out and self.record is not None and not self.record.declared

    def evidence(self, item: Field | None = None) -> Source:
        """The result, or one field of it."""
        if item is None:
            return Source(self.result_event, call=self.call.id)
        end = None if item.start is None else item.start + len(item.text)
        return Source(self.result_event, item.start, end, self.call.id, item.path)


def read_call(call: Call, event: int, known_secrets: set[str], profile: "Profile | None") -> Exchange:
    arguments = list(islice(rows.all_fields(rows.parse(call.arguments, known_secrets)), MOST_ARGUMENTS))
    listed = ", ".join(f"{item.key}={item.text}" if item.key else item.text for item in arguments)
    if len(listed) > LONGEST_SIGNATURE:
        listed = listed[:LONGEST_SIGNATURE].rpartition(", ")[0] + ", …"
    rules = profile.tools.get(call.name) if profile else None
    reads = rules.only_reads if rules and rules.only_reads is not None else only_reads(call.name)
    if rules is None:  # an argument never switches off what a profile demands of a tool
        reads = reads or is_rehearsal(arguments)
    key = rules.issue.rpartition(".")[2] if rules and rules.issue else None
    issue = next((item.text for item in arguments if item.key == key), None) or issue_in(arguments)
    if issue is None and key and len(ids := [item.text for item in arguments if item.is_id]) == 1:
        issue = ids[0]  # the result calls it "id", and the call something else
    return Exchange(call, event, arguments, issue, f"{call.name}({listed})", reads, rules)


def issue_in(fields: list[Field]) -> str | None:
    named = {item.text for item in fields if names_issue(item)}
    return named.pop() if len(named) == 1 else None


def names_issue(item: Field) -> bool:
    """`order_id`, `booking` or `ticketNumber`, holding something that can be an id."""
    parts, text = name_parts(item.key), item.text
    if not parts or parts[0] not in ISSUE_WORDS or parts[-1] not in ID_WORDS or not 2 < len(text) < 60:
        return False
    return " " not in text and (text.isupper() or any(map(str.isdigit, text)))
