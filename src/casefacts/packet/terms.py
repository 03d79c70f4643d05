"""What one request is built for."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

# Numbers give the order of lines across the block and the story, and are recall's handles. With little room, the story
# has one only where a line of the block comes in between. With very little there are none, and the story
# joins the block.
Numbering: TypeAlias = Literal["all", "sparse", "none"]


@dataclass(frozen=True, slots=True)
class Terms:
    budget: int
    target: int  # how much of the budget a rebuild fills, leaving the rest for later turns
    recall: bool  # the agent has the recall tool
    declared: list[str]  # lines that must be in the block
    always_block: bool
    numbering: Numbering
