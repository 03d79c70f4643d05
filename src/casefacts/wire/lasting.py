"""What a rebuild carries forward from retired turns: instructions, tool definitions, provider compactions."""

from casefacts.wire import edit
from casefacts.wire.message import Message, Raw

OPENER = "(Earlier turns are left out.)"


def carried(retired: list[Message], first_kept: Message, anthropic: bool) -> list[Message]:
    """The start of a rebuilt request, up to and including its first kept user message.

    `retired` holds the retired messages that are marked as lasting, each preceded by the rest of its round.
    """
    system = [message for message in retired if message.role == "system"]
    # An instruction that the application repeats each turn is needed once, where it stood last.
    system = list({repr(message.raw): message for message in reversed(system)}.values())[::-1]
    exchanges = _anthropic_parts(retired) if anthropic else _responses_parts(retired)
    opening = [edit.user_message(OPENER), *exchanges] if exchanges else []
    # Anthropic takes a later system message only straight after a user message.
    return [*opening, first_kept, *system] if anthropic else [*system, *opening, first_kept]


def _responses_parts(retired: list[Message]) -> list[Message]:
    last_compaction = next((m for m in reversed(retired) if m.raw.get("type") == "compaction"), None)
    wanted = {
        n
        for n, message in enumerate(retired)
        if message.lasting and (message.raw.get("type") != "compaction" or message is last_compaction)
    }
    for n in sorted(wanted):
        if retired[n].raw.get("type") == "tool_search_output":
            call_id = retired[n].raw.get("call_id")
            calls = (k for k in range(n - 1, -1, -1) if retired[k].raw.get("type") == "tool_search_call")
            call = next((k for k in calls if retired[k].raw.get("call_id") == call_id), None)
            if call is not None:
                wanted.add(call)
                if call and retired[call - 1].raw.get("type") == "reasoning":
                    wanted.add(call - 1)
    return [retired[n] for n in sorted(wanted)]


def _anthropic_parts(retired: list[Message]) -> list[Message]:
    messages = [m for m in retired if m.role != "system" and isinstance(m.raw.get("content"), list)]
    blocks = [block for message in messages for block in message.raw["content"]]
    searches = {result.call_id for message in messages for result in message.results if result.defines_tools}
    searches |= {block.get("tool_use_id") for block in blocks if block.get("type") == "tool_search_tool_result"}
    last_compaction = next((block for block in reversed(blocks) if block.get("type") == "compaction"), None)

    def lasts(block: Raw) -> bool:
        return block is last_compaction or block.get("id", block.get("tool_use_id", "")) in searches

    return edit.join_results([part for message in messages if (part := edit.keep_blocks(message, lasts))])


def is_compaction(message: Message) -> bool:
    return message.lasting and any(
        isinstance(part, dict) and part.get("type") == "compaction" for part in message.opaque
    )
