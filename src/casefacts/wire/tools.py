"""The recall tool, as each provider wants a tool defined."""

from typing import Any

from casefacts.errors import InputError, shown
from casefacts.wire.message import Dialect

RECALL = "recall_case"
_DESCRIPTION = (
    "Read earlier parts of this conversation that were shortened or left out, word for word. "
    "Give a handle to read one message or tool result, a query to search them all, or both to search within one."
)


def recall_tool(dialect: Dialect = "chat") -> dict[str, Any]:
    """A tool definition for the agent. Answer its calls with `str(case.recall(**arguments))`."""
    schema = {
        "type": "object",
        "properties": {
            "handle": {"type": "integer", "description": "The number that a line or a shortened result gives."},
            "query": {"type": "string", "description": "An id, a value or a few words to search for."},
            "page": {"type": "integer", "description": "Which page of a long answer, from 1."},
        },
        "additionalProperties": False,
    }
    named = {"name": RECALL, "description": _DESCRIPTION}
    forms: dict[str, dict[str, Any]] = {
        "chat": {"type": "function", "function": {**named, "parameters": schema}},
        "anthropic": {**named, "input_schema": schema},
        "responses": {"type": "function", **named, "parameters": schema, "strict": False},
    }
    if dialect not in forms:
        raise InputError(f'dialect must be "chat", "anthropic" or "responses", not {shown(dialect)}')
    return forms[dialect]
