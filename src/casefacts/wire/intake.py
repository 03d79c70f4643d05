"""Whatever the caller holds (dicts, SDK objects, whole responses, request bodies) as plain JSON messages."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from casefacts.errors import InputError
from casefacts.wire.message import Raw

PROVIDER_SIDE = ("previous_response_id", "conversation")


@dataclass(frozen=True, slots=True)
class Arrival:
    raw: Raw  # our own copy, so the caller's later edits do not reach it
    place: int  # its position among the caller's arguments, from 1
    input_tokens: int | None = None  # what the provider said the request behind this reply cost
    id: str | None = None  # the provider's or the caller's own id for it


def arrivals(items: Iterable[object]) -> list[Arrival]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"messages must be a list of messages, not {type(items).__name__}")
    found = []
    for place, item in enumerate(items, 1):
        try:
            plain = _plain(item)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"message {place} is not JSON data: {error}") from None
        for part in plain if isinstance(plain, list) else [plain]:
            if not isinstance(part, dict):
                raise InputError(f"message {place} is a {type(part).__name__}; use a dict with a role and content")
            usage = _input_tokens(part.get("usage"))
            for n, raw in enumerate(_unwrap(part)):
                own_id = raw.get("id") or (part.get("id") if n == 0 else None)
                found.append(Arrival(raw, place, None if n else usage, own_id if isinstance(own_id, str) else None))
    return found


def history_of(body: Mapping[str, Any]) -> list[Any]:
    """The conversation in a request body of any of the three APIs."""
    for key in PROVIDER_SIDE:
        if body.get(key):
            raise InputError(
                f"the request sets {key}, so its history is on the provider's side and cannot be compacted; "
                "send the whole history in input instead"
            )
    history = body.get("messages", body.get("input"))
    if isinstance(history, str):
        return [{"role": "user", "content": history}]
    if not isinstance(history, list):
        raise InputError("the request has no list of messages or input")
    return history


def _plain(item: object) -> Any:
    if type(item) is dict and all(type(key) is str and type(value) is str for key, value in item.items()):
        return dict(item)
    return json.loads(json.dumps(item, default=_dump, allow_nan=False))


def _dump(value: Any) -> Any:
    """An SDK's model, dumped as that SDK itself would send it."""
    if hasattr(value, "model_dump"):
        exclude = getattr(value, "__api_exclude__", None)
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=exclude, warnings=False)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _unwrap(raw: Raw) -> list[Raw]:
    """A provider's whole response stands for the reply inside it."""
    if "role" in raw:
        is_response = raw.get("type") == "message" and ("stop_reason" in raw or "usage" in raw)
        return [{"role": raw["role"], "content": raw.get("content")} if is_response else raw]
    choices, output = raw.get("choices"), raw.get("output")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        inner = [choices[0].get("message")]
    elif "type" not in raw and isinstance(output, list):
        inner = output
    elif "type" not in raw and ("messages" in raw or "input" in raw):
        inner = history_of(raw)
    else:
        return [raw]
    messages = [part for part in inner if isinstance(part, dict)]
    return messages if len(messages) == len(inner) else [raw]


def _input_tokens(usage: object) -> int | None:
    """Anthropic leaves cached tokens out of input_tokens; OpenAI includes them, and has no such keys."""
    if not isinstance(usage, dict):
        return None
    keys = ("prompt_tokens", "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    counts = [usage[key] for key in keys if isinstance(usage.get(key), int)]
    return (counts[0] if "prompt_tokens" in usage and counts else sum(counts)) or None
