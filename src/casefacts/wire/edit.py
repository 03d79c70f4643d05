"""The few edits that a request needs. Each returns a new message and leaves all other fields and blocks alone."""

from collections.abc import Callable

from casefacts.wire.message import ATTACHMENT_BLOCKS, TEXT_BLOCKS, THINKING_BLOCKS, Call, Message, Raw, parse

NO_RESULT = "No result was received for this call. Whether it took effect is unknown."


def with_text(message: Message, before: str = "", after: str = "") -> Message:
    """A user message with our text around the user's own."""
    content = message.raw["content"]
    if isinstance(content, str):
        return _with_content(message, "\n\n".join(part for part in (before, content, after) if part))
    head, tail = ([_text_block(message, text)] if text else [] for text in (before, after))
    return _with_content(message, [*head, *content, *tail])


def map_text(message: Message, change: Callable[[str], str]) -> Message:
    """The message with each piece of its spoken text changed."""
    if not message.text or not message.raw.get("content"):
        return message
    return _with_content(message, _map_content(message.raw["content"], change))


def only_text(message: Message, text: str, keep_attachments: bool) -> Message:
    """A user message whose text is replaced, as when a giant one is shortened."""
    content = message.raw["content"]
    if isinstance(content, str):
        return _with_content(message, text)
    others = [block for block in content if block.get("type") not in TEXT_BLOCKS] if keep_attachments else []
    return _with_content(message, [_text_block(message, text), *others])


def map_results(message: Message, change: Callable[[str, str], str], keep_attachments: bool = True) -> Message:
    """The message with each result's text changed by `change(call id, text)`."""
    texts = {result.call_id: result.text for result in message.results}

    def changed(call_id: str, content: object) -> object:
        text = change(call_id, texts[call_id])
        if text == texts[call_id] and keep_attachments:
            return content
        parts = content if isinstance(content, list) and keep_attachments else []
        others = [part for part in parts if isinstance(part, dict) and _outlasts_text(part)]
        return [_text_block(message, text), *others] if others else text

    raw = message.raw
    if message.dialect == "anthropic":
        blocks = [
            _set(block, "content", changed(block["tool_use_id"], block.get("content")))
            if block.get("type") == "tool_result"
            else block
            for block in raw["content"]
            if keep_attachments or block.get("type") not in ATTACHMENT_BLOCKS
        ]
        return _with_content(message, blocks)
    key = "content" if message.dialect == "chat" else "output"
    content = changed(message.results[0].call_id, raw.get(key))
    if raw.get("type") == "shell_call_output" and isinstance(content, str):
        outcome = raw["output"][-1].get("outcome") if isinstance(raw["output"], list) and raw["output"] else None
        content = [{"stdout": content, "stderr": "", "outcome": outcome}]
    elif raw.get("type") == "computer_call_output":  # only a screenshot is valid here
        return message
    return parse(_set(raw, key, content), message.event)


def keep_blocks(message: Message, keep: Callable[[Raw], bool]) -> Message | None:
    """The message with only some of its blocks, or None if none is left."""
    blocks = [block for block in message.raw["content"] if keep(block)]
    return _with_content(message, blocks) if blocks else None


def without_thinking(message: Message) -> Message | None:
    if not (message.signed and message.dialect == "anthropic"):
        return message
    return keep_blocks(message, lambda block: block.get("type") not in THINKING_BLOCKS)


def no_result(call: Call) -> Message:
    """The answer that closes a call whose result never came."""
    output: Raw = {"type": f"{call.form}_output", "call_id": call.id, "output": NO_RESULT}
    forms: dict[str, Raw] = {
        "chat": {"role": "tool", "tool_call_id": call.id, "content": NO_RESULT},
        "tool_use": {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call.id, "content": NO_RESULT}],
        },
        "shell_call": {**output, "output": [{"stdout": "", "stderr": NO_RESULT, "outcome": {"type": "timeout"}}]},
        "local_shell_call": {"type": "local_shell_call_output", "id": call.id, "output": NO_RESULT},
        "apply_patch_call": {**output, "status": "failed"},
        "computer_call": {**output, "output": {"type": "computer_screenshot"}},
    }
    return parse(forms.get(call.form, output))


def join_results(messages: list[Message]) -> list[Message]:
    """Anthropic wants all of a round's results in one message, ahead of any text."""
    joined: list[Message] = []
    for message in messages:
        if message.role == "tool" and message.dialect == "anthropic":
            blocks = message.raw["content"]
            if joined and joined[-1].role == "tool":
                blocks = [*joined.pop().raw["content"], *blocks]
            ordered = sorted(blocks, key=lambda block: block.get("type") != "tool_result")
            if ordered != message.raw["content"]:
                message = _with_content(message, ordered)
        joined.append(message)
    return joined


def user_message(text: str) -> Message:
    return parse({"role": "user", "content": text})


def _outlasts_text(part: Raw) -> bool:
    return part.get("type") == "tool_reference" or str(part.get("type")) in ATTACHMENT_BLOCKS


def _set(holder: Raw, key: str, value: object) -> Raw:
    return holder if value is holder.get(key) else {**holder, key: value}


def _with_content(message: Message, content: object) -> Message:
    return parse({**message.raw, "content": content}, message.event)


def _text_block(message: Message, text: str) -> Raw:
    return {"type": "input_text" if message.dialect == "responses" else "text", "text": text}


def _map_content(content: str | list[Raw], change: Callable[[str], str]) -> str | list[Raw]:
    if isinstance(content, str):
        return change(content)
    return [
        {**block, "text": change(block["text"])} if block.get("type") in TEXT_BLOCKS else block for block in content
    ]
