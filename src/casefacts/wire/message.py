"""One view over OpenAI Chat messages, Anthropic messages and OpenAI Responses items.

The view is only ever read. What goes back to the provider is `raw`, so unknown fields and blocks survive.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from casefacts.errors import InputError, shown

Raw: TypeAlias = dict[str, Any]
Dialect: TypeAlias = Literal["chat", "anthropic", "responses"]
Role: TypeAlias = Literal["system", "user", "assistant", "tool"]

DIALECT_NAMES: dict[Dialect, str] = {
    "chat": "OpenAI Chat",
    "anthropic": "Anthropic Messages",
    "responses": "OpenAI Responses",
}
ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}
TEXT_BLOCKS = frozenset({"text", "input_text", "output_text"})
THINKING_BLOCKS = frozenset({"thinking", "redacted_thinking"})
ATTACHMENT_BLOCKS: dict[str, tuple[str, Dialect | None]] = {
    "image_url": ("image", "chat"),
    "file": ("file", "chat"),
    "input_audio": ("audio", None),
    "image": ("image", "anthropic"),
    "document": ("file", "anthropic"),
    "input_image": ("image", "responses"),
    "input_file": ("file", "responses"),
    "computer_screenshot": ("image", "responses"),
}
# Responses calls that the application must answer with an item of type "<type>_output".
CLIENT_CALLS = frozenset(
    {"function_call", "custom_tool_call", "computer_call", "local_shell_call", "shell_call", "apply_patch_call"}
)
# Responses items that define tools or stand for earlier context, and so must outlive their turn.
LASTING_ITEMS = frozenset({"tool_search_output", "mcp_list_tools", "compaction", "configuration_update"})


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str
    form: str  # the provider's type name, which decides the form of the answer


@dataclass(frozen=True, slots=True)
class Result:
    call_id: str
    text: str
    is_error: bool = False
    defines_tools: bool = False


@dataclass(frozen=True, slots=True)
class Attachment:
    kind: str
    name: str
    size: int  # characters of inline data, or 0 for a link


@dataclass(slots=True)
class Message:
    event: int
    raw: Raw
    role: Role  # "tool" for anything that carries results, whatever the provider calls it
    text: str = ""
    dialect: Dialect | None = None  # None: valid in all three
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    opaque: list[Any] = field(default_factory=list)  # parts that are only counted and passed on
    signed: bool = False  # carries reasoning that must go back unchanged
    lasting: bool = False  # holds something that a rebuild must carry forward
    resumes: bool = False  # finishes a server tool that an earlier message began, so no cut may fall before it
    tokens: int = 0  # filled in by the first count


def parse(raw: Raw, event: int = 0) -> Message:
    """Read one message or item. Raises InputError, without its place, if it is none."""
    kind = raw.get("type")
    if "role" not in raw and isinstance(kind, str) and kind != "message" and not _is_other_format(raw):
        return _item(raw, kind, event)
    role = raw.get("role")
    if not isinstance(role, str) or role not in ROLES:
        problem = "has no role" if role is None else f"has the unknown role {shown(role)}"
        raise InputError(f"{problem}; use one of {', '.join(ROLES)}")
    message = Message(event, raw, ROLES[role])
    if kind == "additional_tools":
        message.dialect = "responses"
        message.opaque.append(raw.get("tools"))
    elif role == "tool":
        message.dialect = "chat"
        message.results.append(_result(message, _name(raw, "tool_call_id"), raw.get("content")))
    else:
        _read_content(message)
    return message


def _is_other_format(raw: Raw) -> bool:
    """A framework's own message or a bare content block, which would otherwise pass as an unknown item."""
    return raw["type"] in ("human", "ai", "user", "assistant", "system", "tool", "tool_use", "tool_result", "text")


def _read_content(message: Message) -> None:
    raw = message.raw
    content = raw.get("content")
    if isinstance(content, str):
        message.text = content
    elif isinstance(content, list):
        message.text = "\n".join(text for block in content if (text := _block(message, block)))
    elif content is not None:
        raise InputError(f"has content of type {type(content).__name__}; use a string or a list of blocks")
    elif message.role != "assistant":
        raise InputError("has no content")
    if len(raw) == 2 and "content" in raw:
        return
    if isinstance(raw.get("refusal"), str) and not message.text:
        message.text = raw["refusal"]
    message.opaque += [raw[key] for key in ("reasoning_content", "reasoning", "reasoning_details") if raw.get(key)]
    message.signed |= bool(raw.get("reasoning_details"))
    calls = raw.get("tool_calls") or []
    if not isinstance(calls, list):
        raise InputError("has tool_calls that are not a list")
    for call in calls:
        _chat_call(message, call)


def _chat_call(message: Message, call: object) -> None:
    body = call.get("function") or call.get("custom") if isinstance(call, dict) else None
    if not isinstance(call, dict) or not isinstance(body, dict):
        raise InputError("has a tool call with no function")
    call_id = _name(call, "id")
    _add_call(message, Call(call_id, _name(body, "name"), _as_text(body.get("arguments", body.get("input"))), "chat"))
    message.dialect = "chat"
    # Gemini's signature rides on the call; LiteLLM moves it into the id.
    message.signed |= "extra_content" in call or "__thought__" in call_id


def _add_call(message: Message, call: Call) -> None:
    if message.role != "assistant":
        raise InputError("has a tool call, but only the assistant can make one")
    if any(call.id == earlier.id for earlier in message.calls):
        raise InputError(f"uses the call id {shown(call.id)} twice")
    message.calls.append(call)


def _block(message: Message, block: object) -> str:
    """Note what a content block holds on the message, and return its spoken text."""
    if not isinstance(block, dict):
        raise InputError(f"has a content block of type {type(block).__name__}; use an object with a type")
    kind = str(block.get("type"))
    if kind in TEXT_BLOCKS:
        if not isinstance(block.get("text"), str):
            raise InputError("has a text block with no text")
        if kind != "text":
            message.dialect = "responses"
        return str(block["text"])
    if kind in ATTACHMENT_BLOCKS:
        _attach(message, block)
    elif kind == "tool_use":
        message.dialect = "anthropic"
        _add_call(message, Call(_name(block, "id"), _name(block, "name"), _as_text(block.get("input")), kind))
    elif kind == "tool_result":
        if message.raw["role"] != "user":
            raise InputError("has a tool_result block, which belongs in a user message")
        message.dialect, message.role = "anthropic", "tool"
        result = _result(message, _name(block, "tool_use_id"), block.get("content"), bool(block.get("is_error")))
        message.results.append(result)
    else:
        _other_block(message, kind, block)
    return ""


def _other_block(message: Message, kind: str, block: Raw) -> None:
    message.opaque.append(block)
    if kind in THINKING_BLOCKS:
        message.dialect, message.signed = "anthropic", True
    elif kind in ("compaction", "tool_search_tool_result", "tool_addition", "tool_removal"):
        message.dialect, message.lasting = "anthropic", True
    if kind.endswith("_tool_result"):
        begun_here = (part.get("id") for part in message.raw["content"] if isinstance(part, dict))
        message.resumes |= block.get("tool_use_id") not in begun_here


def _attach(message: Message, block: Raw) -> None:
    kind, dialect = ATTACHMENT_BLOCKS[block["type"]]
    message.dialect = dialect or message.dialect
    inner = next((part for part in block.values() if isinstance(part, dict)), block)
    if inner.get("type") in ("text", "content"):  # a document given as text is counted as text
        message.opaque.append(inner)
    name = inner.get("filename") or block.get("title") or ""
    size = max((len(part) for part in inner.values() if isinstance(part, str) and len(part) > 2048), default=0)
    message.attachments.append(Attachment(kind, str(name), size))


def _result(message: Message, call_id: str, content: object, is_error: bool = False) -> Result:
    if isinstance(content, dict) and str(content.get("type")) in ATTACHMENT_BLOCKS:
        content = [content]
    if not isinstance(content, list) or not all(isinstance(part, dict) and "type" in part for part in content):
        return Result(call_id, _as_text(content), is_error)
    texts, defines_tools = [], False
    for part in content:
        kind = str(part["type"])
        if kind in TEXT_BLOCKS:
            texts.append(_as_text(part.get("text")))
        elif kind in ATTACHMENT_BLOCKS:
            dialect = message.dialect
            _attach(message, part)
            message.dialect = dialect
        else:
            defines_tools |= kind == "tool_reference"
            texts.append(_as_text(part))
    message.lasting |= defines_tools
    return Result(call_id, "\n".join(texts), is_error, defines_tools)


def _item(raw: Raw, kind: str, event: int) -> Message:
    """A Responses item that is not a message."""
    message = Message(event, raw, "assistant", dialect="responses")
    if kind in CLIENT_CALLS:
        arguments = next((raw[key] for key in ("arguments", "input", "action", "operation") if key in raw), None)
        name = _name(raw, "name") if kind == "function_call" else str(raw.get("name") or kind)
        message.calls.append(Call(_name(raw, "call_id"), name, _as_text(arguments), kind))
    elif kind.removesuffix("_output") in CLIENT_CALLS:
        message.role = "tool"
        call_id = _name(raw, "id" if kind == "local_shell_call_output" and "call_id" not in raw else "call_id")
        message.results.append(_result(message, call_id, raw.get("output"), raw.get("status") == "failed"))
    elif kind == "item_reference":
        raise InputError("is an item_reference, whose content is on the provider's side; send the item itself")
    else:
        message.opaque.append(raw)
        message.signed = kind == "reasoning"
        message.lasting = kind in LASTING_ITEMS
    return message


def _name(holder: Raw, key: str) -> str:
    value = holder.get(key)
    if not isinstance(value, str) or not value:
        raise InputError(f"has a tool call or result with no {key}")
    return value


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
