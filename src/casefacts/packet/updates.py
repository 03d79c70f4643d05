"""What is added to a message as it is first sent: never anything that the visible turns already show."""

from dataclasses import replace

from casefacts import markers
from casefacts.history import History
from casefacts.packet.meter import Meter
from casefacts.packet.notes import clean
from casefacts.packet.statuses import status_note
from casefacts.packet.terms import Line
from casefacts.records.record import Record
from casefacts.wire import edit
from casefacts.wire.message import Message

CANNOT_CONFIRM = "cannot confirm"


def outgoing(history: History, message: Message, news: list[str] | None = None) -> Message:
    """A message as it goes out: with no imitation of our markers, and with the news that it is to carry."""
    entry = history.entries.get(message.event)
    news = [*context(history, message), *(news or ())]
    if entry and entry.block:
        message = _without_block(message, message.text[: entry.block.end])
    if message.role != "system":
        message = defused(message)
    if not news:
        return message
    update = markers.wrap(markers.UPDATE, news)
    if message.role == "user":
        return edit.with_text(message, after=update)
    last = message.results[-1].call_id
    return edit.map_results(message, lambda call_id, text: f"{text}\n\n{update}" if call_id == last else text)


def context(history: History, message: Message) -> list[str]:
    """What the turns before a customer's message do not show: that a person replied, and that time has passed."""
    entry = history.entries.get(message.event)
    if entry is None or message.role != "user":
        return []
    found = []
    heard = history.entries.get(entry.heard)
    if heard and heard.channel and heard.answered_in == message.event:
        found.append(f"The last reply was written by {clean(heard.author or '')}, a human representative.")
    if entry.pause:
        found.append(f"{_duration(entry.pause)} passed between the previous message and this one.")
    return found


def withdraws(line: Line, told: dict[str, str]) -> bool:
    """Whether a lookup has failed whose old value is still in the prompt, where it must not stay."""
    return line.id in told and line.text.count(CANNOT_CONFIRM) > told[line.id].count(CANNOT_CONFIRM)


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


def within_budget(lines: list[Line], meter: Meter, budget: int) -> list[Line]:
    """Documents share a third of the budget, and each is cut short, marked, to its part of that."""
    share = budget // (3 * max(1, sum(line.shrinks for line in lines)))
    fitted = []
    for line in lines:
        text = line.text
        while line.shrinks and (tokens := meter.count(text)) > share and len(text) > 80:
            text = (
                text[: max(40, int(len(text) * 0.9 * share / tokens) - 30)].rpartition(" ")[0]
                + ' …" (the rest is left out)'
            )
        fitted.append(line if text is line.text else replace(line, text=text))
    return fitted


def for_the_block(lines: list[Line], meter: Meter, budget: int) -> list[Line]:
    """Every live line, and the newest of the others while they take no more than a third of the budget."""
    kept = {line.id for line in lines if line.required}
    room = budget / 3 - sum(meter.weigh(line.alone) for line in lines if line.required) / 2
    for line in sorted((line for line in lines if not line.required), key=lambda line: -line.event):
        room -= meter.weigh(line.alone)
        if room >= 0:
            kept.add(line.id)
    return [line for line in lines if line.id in kept]


def _without_block(message: Message, block: str) -> Message:
    content = message.raw["content"]
    if isinstance(content, list) and content[0].get("text") == block.rstrip("\n"):
        return edit.keep_blocks(message, lambda part: part is not content[0]) or edit.user_message("(no text)")
    return edit.map_text(message, lambda text: text.removeprefix(block) or "(no text)" if text else text)


def _duration(seconds: float) -> str:
    count, unit = (round(seconds / 3600), "hour") if seconds < 36 * 3600 else (round(seconds / 86400), "day")
    return f"About {count} {unit}{'s' if count != 1 else ''}"
