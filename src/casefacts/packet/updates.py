"""What is added to a message as it is first sent: never anything that the visible turns already show."""

from casefacts import markers
from casefacts.history import History
from casefacts.packet.notes import clean
from casefacts.packet.statuses import status_note
from casefacts.records.record import Record
from casefacts.wire import edit
from casefacts.wire.message import Message


def outgoing(history: History, message: Message, news: list[str] | None = None) -> Message:
    """A message as it goes out: with no imitation of our markers, and with the news that it is to carry."""
    entry = history.entries.get(message.event)
    news = list(news or ())
    if entry and entry.block:
        message = _without_block(message, message.text[: entry.block.end])
    if message.role != "system":
        message = defused(message)
    if entry and entry.pause and message.role == "user":
        news.insert(0, f"{_duration(entry.pause)} passed between the previous message and this one.")
    if not news:
        return message
    update = markers.wrap(markers.UPDATE, news)
    if message.role == "user":
        return edit.with_text(message, after=update)
    last = message.results[-1].call_id
    return edit.map_results(message, lambda call_id, text: f"{text}\n\n{update}" if call_id == last else text)


def defused(message: Message) -> Message:
    if markers.imitates(message.text):
        message = edit.map_text(message, markers.defuse)
    if message.results and any(markers.imitates(result.text) for result in message.results):
        message = edit.map_results(message, lambda _, text: markers.defuse(text))
    return message


def repeated_old_values(history: History, message: Message) -> list[Record]:
    """The corrections that an agent's message went back on, by giving the old value without the new."""
    if not history.fold.replaced or not message.text:
        return []
    sentences = history.reading(message.event).sentences
    found = (history.replacement(value, message.event) for sentence in sentences for value in sentence.values)
    return [new for new in found if new and new.source.event < message.event and new.value not in message.text]


def reminders(history: History, messages: list[Message]) -> list[str]:
    """So that a replaced value is never the last word on its subject."""
    records = {
        new: None
        for message in messages
        if message.role == "assistant"
        for new in repeated_old_values(history, message)
    }
    return [note.text for record in records if (note := status_note(history, record))]


def declared(history: History) -> dict[str, str]:
    """The lines that the application itself has put on the case, by an id that stays the same when a line changes."""
    return {"customer": f"authenticated customer: {clean(history.customer)}"} if history.customer else {}


def _without_block(message: Message, block: str) -> Message:
    content = message.raw["content"]
    if isinstance(content, list) and content[0].get("text") == block.rstrip("\n"):
        return edit.keep_blocks(message, lambda part: part is not content[0]) or edit.user_message("(no text)")
    return edit.map_text(message, lambda text: text.removeprefix(block) or "(no text)" if text else text)


def _duration(seconds: float) -> str:
    count, unit = (round(seconds / 3600), "hour") if seconds < 36 * 3600 else (round(seconds / 86400), "day")
    return f"About {count} {unit}{'s' if count != 1 else ''}"
