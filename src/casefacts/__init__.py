"""Shortens a long agent conversation and keeps its facts: exact, with their status and evidence."""

from casefacts.case import Case, Ledger, aopen, open
from casefacts.errors import BudgetError, CasefactsError, InputError, ScopeError, StoreError
from casefacts.packet.report import Packet
from casefacts.recall import Recalled
from casefacts.records.record import Record
from casefacts.records.state import State
from casefacts.stateless import acompact, compact
from casefacts.wire.tools import recall_tool

__all__ = [
    "BudgetError",
    "Case",
    "CasefactsError",
    "InputError",
    "Ledger",
    "Packet",
    "Recalled",
    "Record",
    "ScopeError",
    "State",
    "StoreError",
    "acompact",
    "aopen",
    "compact",
    "open",
    "recall_tool",
]
