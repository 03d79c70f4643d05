"""What a message costs. Every kind of block counts, and inline data is never counted as text."""

from collections.abc import Callable
from typing import Any, TypeAlias

from casefacts.packet.estimate import estimate, weigh
from casefacts.wire.message import Attachment, Message

Counter: TypeAlias = Callable[[str], int]
PER_MESSAGE = 4
PER_CALL = 3
# Providers price an attachment by its pixels or pages, which cannot be known without decoding it.
PER_ATTACHMENT = 800
MOST_PER_FILE = 6000
_SEALED = ("signature", "encrypted_content", "encrypted_index", "data")


class Meter:
    def __init__(self, counter: Counter | None = None) -> None:
        self.count: Counter = counter or estimate
        # A result repeats its words row after row, so an estimate's errors there do not cancel out.
        self._result_margin = 1.0 if counter else 1.03
        self.weigh: Callable[[str], float] = counter or weigh

    def message(self, message: Message) -> int:
        if not message.tokens:
            tokens = PER_MESSAGE + self.count(message.text)
            for call in message.calls:
                tokens += PER_CALL + self.count(f"{call.name} {call.arguments}")
            for result in message.results:
                tokens += self.result(result.text)
            if message.attachments or message.opaque:
                tokens += sum(map(_attachment, message.attachments)) + self._opaque(message.opaque)
            message.tokens = tokens
        return message.tokens

    def result(self, text: str) -> int:
        return int(self.count(text) * self._result_margin)

    def conversation(self, messages: list[Message]) -> int:
        """What the budget is for: all but the system and developer messages."""
        return sum(message.tokens or self.message(message) for message in messages if message.role != "system")

    def _opaque(self, data: Any, key: str = "") -> int:
        if isinstance(data, dict):
            return sum(1 + self._opaque(item, name) for name, item in data.items())
        if isinstance(data, list):
            return sum(self._opaque(item, key) for item in data)
        text = str(data)
        if key in _SEALED and " " not in text:
            return len(text) // 8  # base64 of encrypted text, about half of it envelope
        return PER_ATTACHMENT if len(text) > 4096 and " " not in text else self.count(text)


def _attachment(attachment: Attachment) -> int:
    return PER_ATTACHMENT if attachment.kind == "image" else min(MOST_PER_FILE, PER_ATTACHMENT + attachment.size // 100)
