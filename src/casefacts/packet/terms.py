"""What one request is built for."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from casefacts.packet.notes import clean

# Numbers give the order of lines across the block and the story, and are recall's handles. With little room, the story
# has one only where a line of the block comes in between. With very little there are none, and the story
# joins the block.
Numbering: TypeAlias = Literal["all", "sparse", "none"]


@dataclass(frozen=True, slots=True)
class Line:
    """A line of the block that comes from the application, not from ranking."""

    id: str  # stays the same when the line changes
    text: str
    issue: str | None = None
    required: bool = True  # live, so a request that cannot hold it is an error
    quiet: bool = False  # no news, unless the model has seen an earlier form of it
    event: int = 0
    shrinks: bool = False  # a document, which may be cut short

    @property
    def alone(self) -> str:
        return f"[about {clean(self.issue)}] {self.text}" if self.issue else self.text


@dataclass(frozen=True, slots=True)
class Terms:
    budget: int
    target: int  # how much of the budget a rebuild fills, leaving the rest for later turns
    recall: bool  # the agent has the recall tool
    declared: list[Line]  # those that go into the block
    always_block: bool
    numbering: Numbering
