"""Shortens a long agent conversation and keeps its facts: exact, with their status and evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from casefacts.case import Case
from casefacts.desk.sources import Document, Scope
from casefacts.desk.verdict import Verdict
from casefacts.errors import BudgetError, CasefactsError, InputError, ScopeError, StoreError, TransitionError
from casefacts.ledger import Ledger, aopen, open
from casefacts.packet.report import Packet
from casefacts.recall import Recalled
from casefacts.records.record import Record
from casefacts.records.state import State
from casefacts.stateless import acompact, compact
from casefacts.wire.tools import recall_tool

if TYPE_CHECKING:
    from casefacts.handoff import Digest, Finding, aggregate
    from casefacts.profile.model import Profile

__all__ = [
    "BudgetError",
    "Case",
    "CasefactsError",
    "Digest",
    "Document",
    "Finding",
    "InputError",
    "Ledger",
    "Packet",
    "Profile",
    "Recalled",
    "Record",
    "Scope",
    "ScopeError",
    "State",
    "StoreError",
    "TransitionError",
    "Verdict",
    "acompact",
    "aggregate",
    "aopen",
    "compact",
    "open",
    "recall_tool",
]
# These need pydantic, which takes longer to import than all the rest.
_LAZY = {"Digest": "handoff", "Finding": "handoff", "aggregate": "handoff", "Profile": "profile.model"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'casefacts' has no attribute {name!r}")
    return getattr(import_module(f"casefacts.{_LAZY[name]}"), name)
