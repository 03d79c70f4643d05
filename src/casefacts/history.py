"""One case in memory: its messages in sendable order, and its records. It does no I/O.

`append` takes a new message, runs extraction, and returns the event to store. `replay` takes a stored event and applies
what was extracted then, so that a later release never changes an old case.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from casefacts.errors import InputError
from casefacts.extract import carried, disputes, extractor, outcomes, rows, tools
from casefacts.extract.exchange import Exchange, read_call
from casefacts.extract.reading import Reading, read
from casefacts.extract.scene import Scene
from casefacts.extract.values import Value
from casefacts.language.words import term_of
from casefacts.profile import mapping, paths
from casefacts.records.events import Event
from casefacts.records.fold import Fold
from casefacts.records.record import Change, Record, Source, Speaker
from casefacts.wire import edit
from casefacts.wire.intake import Arrival
from casefacts.wire.message import Message, Result, parse
from casefacts.wire.thread import Thread
from casefacts.wire.tools import RECALL

if TYPE_CHECKING:
    from casefacts.profile.model import Profile

PAUSE = 3600.0  # seconds after which "tomorrow" and an old lookup may no longer mean what they did
_MOST_READINGS = 4000
_MOST_SECRETS = 64
_SILENCE = Reading("", [], [])


@dataclass(slots=True)
class Entry:
    """A message as it arrived, with its place in the dialogue."""

    message: Message
    at: float
    turn: int  # customer messages so far, this one included
    heard: int  # the event in which the other side last spoke, or 0
    after_tools: bool  # a tool has answered since the customer last spoke
    exchanges: list[Exchange]  # the calls that it makes, or answers
    block: carried.Carried | None = None
    channel: str | None = None
    author: str | None = None
    pause: float = 0.0  # seconds since the message before, if they make a long pause
    answered_in: int = 0  # the event in which the other side spoke next

    @property
    def by_customer(self) -> bool:
        return self.message.role in ("user", "tool")  # text beside Anthropic's tool results is the user's


class History:
    def __init__(self, profile: "Profile | None" = None, tenant: str | None = None) -> None:
        """Without a `tenant` there is no scope, and so no result is refused as someone else's."""
        self.profile, self.tenant = profile, tenant
        self.carries_from: float | None = None  # when it took up the customer's earlier cases
        self.head = 0  # the number of the last event
        self.thread = Thread()
        self.fold = Fold()
        self.entries: dict[int, Entry] = {}
        self.keys: dict[str, int] = {}
        self.customer: str | None = None
        self.turn = 0
        self.newest_user = 0
        self.pauses = 0
        self._last_at: float | None = None
        self.secrets: set[str] = set()
        self._spoke = {"customer": 0, "agent": 0}
        self._after_tools = False
        self._calls: dict[str, Exchange] = {}
        self._answered: dict[str, list[Exchange]] = {}  # by signature
        self._by_tool: dict[str, list[Exchange]] = {}
        self._readings: dict[int, Reading] = {}

    def parse(self, arrival: Arrival) -> Message:
        with _placed(arrival):
            return parse(arrival.raw, self.head + 1)

    def append(
        self, arrival: Arrival, at: float, author: str | None = None, key: str | None = None, channel: str | None = None
    ) -> Event:
        first_reply = self._spoke["agent"] < self._spoke["customer"]
        message = self.parse(arrival)
        given = {"author": author, "channel": channel, "input_tokens": arrival.input_tokens}
        data = {"message": arrival.raw, **{name: value for name, value in given.items() if value}}
        with _placed(arrival):
            if channel and message.role != "assistant":
                raise InputError("is marked as a representative's, so its role must be assistant")
            entry = self._enter(message, Event(message.event, "message", at, data, key))
        for exchange, result in zip(entry.exchanges, message.results, strict=False):
            if exchange.rules and self.tenant is not None:
                mapping.refuse_foreign(exchange, exchange.rules, result.text, self.tenant, self.customer)
        if message.role != "system":
            data |= self._extract(entry, first_reply)
        return Event(self.head, "message", at, data, key)

    def replay(self, event: Event) -> None:
        self.head = event.number
        if event.key:
            self.keys[event.key] = event.number
        if event.type == "customer":
            self.customer = event.data["customer"]
            self.carries_from = event.at if event.data.get("carry") else self.carries_from
        elif event.type == "sent":
            self.thread.settle()
        elif event.type == "message":
            entry = self._enter(parse(event.data["message"], event.number), event)
            self._learn_secrets(entry.message.text, event.data.get("secrets", ()))
        for stored in event.data.get("records", ()):
            record = Record.from_stored(stored, event.at, self.turn)
            self.fold.add(record)
            if record.type in ("call", "lookup"):
                self._calls[str(record.source.call)].record = record
        for change in event.data.get("changes", ()):
            self.fold.change(Change.from_dict(change, event.at))

    def reading(self, event: int) -> Reading:
        if event not in self._readings:
            if len(self._readings) >= _MOST_READINGS:
                for old in list(self._readings)[: _MOST_READINGS // 2]:
                    del self._readings[old]
            entry = self.entries[event]
            heard = self.reading(entry.heard) if entry.by_customer and entry.heard else None
            text = entry.message.text
            skip, ids = entry.block.end if entry.block else 0, self.profile.ids if self.profile else None
            self._readings[event] = read(text, heard, self.secrets, skip, ids) if text else _SILENCE
        return self._readings[event]

    def table(self, exchange: Exchange) -> rows.Table | None:
        """The result of a call as rows, read on first use."""
        if exchange.table is None and exchange.result_event:
            results = self.entries[exchange.result_event].message.results
            result = next(result for result in results if result.call_id == exchange.call.id)
            self._read_result(exchange, result)
        return exchange.table

    def calls_of(self, name: str) -> list[Exchange]:
        return self._by_tool.get(name, [])

    def _read_result(self, exchange: Exchange, result: Result) -> None:
        exchange.table = rows.parse(result.text, self.secrets)
        exchange.outcome = outcomes.judge(exchange.call.name, exchange.reads, result, exchange.table)
        if exchange.rules and exchange.outcome != "unknown":
            mapping.apply(exchange, exchange.rules, result)
        exchange.timed_out = exchange.outcome == "failed" and outcomes.timed_out(result.text)
        if exchange.shown is not None:
            exchange.table = rows.parse(exchange.shown.partition("\n")[0], self.secrets)
            top = exchange.table.rows[0]
            top.fields = [item for item in top.fields if item.key != paths.LEFT_OUT]

    def _trimmed(self, message: Message) -> Message:
        """The message as the model is to read it. The original stays in its entry, for recall."""
        shown: dict[str, str | None] = {}
        for result in message.results if self.profile else ():
            exchange = self._calls.get(result.call_id)
            if exchange and exchange.rules:
                exchange.shown = None
                self._read_result(exchange, result)
                shown[result.call_id] = exchange.shown
        return (
            edit.map_results(message, lambda call_id, text: shown.get(call_id) or text)
            if any(shown.values())
            else message
        )

    @property
    def uses_tools(self) -> bool:
        return bool(self._calls)

    def replacement(self, value: Value, event: int) -> Record | None:
        """What the customer has put in the place of a value that was said in `event`."""
        old = self.fold.replaced.get(value.term)
        new = self.fold.newest(old) if old else None
        if old is None or new is None or term_of(new.value) == value.term or event < old.source.event:
            return None
        # The same date or number may come up again for something else; the same id or address hardly does.
        unmistakable = value.type in ("id", "address", "email", "phone") or (
            value.type == "amount" and self.entries[event].turn <= new.turn + 3
        )
        return new if unmistakable or event <= new.source.event else None

    def is_outdated(self, exchange: Exchange) -> bool:
        """Whether the very same lookup has been answered again since, or has failed since."""
        if exchange.acts:
            return False
        newest = self._answered.get(exchange.signature, [exchange])[-1]
        return newest is not exchange

    def changed_a_decision(self, exchange: Exchange) -> bool:
        evidence = (
            change.source
            for record in self.fold.recent("tool", "approval")
            if not record.declared
            for change in record.history[1:]
        )
        return any(source.event == exchange.result_event and source.call == exchange.call.id for source in evidence)

    def _enter(self, message: Message, event: Event) -> Entry:
        self.thread.add(self._trimmed(message))
        self.head, at = message.event, event.at
        if event.key:
            self.keys[event.key] = message.event
        speaker = "agent" if message.role == "assistant" else "customer"
        heard = self._spoke[
            "customer" if speaker == "agent" or (message.role == "tool" and not message.text) else "agent"
        ]
        block = carried.find(message.text) if message.role == "user" and self.turn <= 1 else None
        if message.role == "user":
            self.turn += 1
            self.newest_user = message.event
            self._after_tools = False
        self._after_tools |= message.role == "tool"
        if message.text and message.role != "system":
            self._spoke[speaker] = message.event
        entry = Entry(message, at, self.turn, heard, self._after_tools, self._exchanges(message), block)
        entry.channel, entry.author = event.data.get("channel"), event.data.get("author")
        self.entries[message.event] = entry
        if message.text and heard and not self.entries[heard].answered_in:
            self.entries[heard].answered_in = message.event
        if message.role == "user" and self._last_at is not None and at - self._last_at >= PAUSE:
            entry.pause = at - self._last_at
            self.pauses += 1
        if message.role != "system":
            self._last_at = at
        return entry

    def _exchanges(self, message: Message) -> list[Exchange]:
        exchanges = [read_call(call, message.event, self.secrets, self.profile) for call in message.calls]
        for exchange in exchanges:
            self._by_tool.setdefault(exchange.call.name, []).append(exchange)
        self._calls.update((exchange.call.id, exchange) for exchange in exchanges)
        for result in message.results:
            exchange = self._calls[result.call_id]
            exchange.result_event = message.event
            exchange.table = exchange.table if exchange.rules else None
            same = self._answered.setdefault(exchange.signature, [])
            exchange.earlier = same[:1] + same[1:][-6:]
            same.append(exchange)
            exchanges.append(exchange)
        return exchanges

    def _extract(self, entry: Entry, first_reply: bool) -> dict[str, Any]:
        message = entry.message
        reading = self.reading(message.event)
        self._learn_secrets(message.text, reading.secrets)
        heard = self.reading(entry.heard) if entry.heard else None
        speaker: Speaker = "agent" if message.role == "assistant" else "customer" if message.text else "tool"
        speaker = "representative" if entry.channel else speaker
        scene = Scene(
            self.fold,
            message.event,
            self.turn,
            entry.at,
            entry.author,
            speaker,
            reading,
            heard,
            entry.heard,
            self.reading,
            self._call_of,
        )
        if entry.block:
            extractor.from_carried_block(scene, entry.block)
        for exchange, result in zip(entry.exchanges, message.results, strict=False):
            if exchange.call.name != RECALL and (table := self.table(exchange)):  # recall returns nothing new
                policy = self.profile.policy if self.profile else None
                mapped = exchange.rules is not None and mapping.note_result(
                    scene, exchange, exchange.rules, result, policy
                )
                tools.note_result(scene, exchange, result, table, mapped)
                disputes.weigh_disputes(scene)
        if reading.sentences and entry.by_customer:
            extractor.from_customer(scene)
        elif reading.sentences:
            extractor.from_agent(scene, entry.after_tools, first_reply)
        for exchange in entry.exchanges if message.calls else ():
            tools.note_call(scene, exchange)
        found = {
            "records": [record.stored() for record in scene.records],
            "changes": [change.to_dict() for change in scene.changes],
            "secrets": reading.secrets,
        }
        return {name: items for name, items in found.items() if items}

    def _call_of(self, source: Source) -> tuple[str, frozenset[str]]:
        exchange = next(
            exchange for exchange in self.entries[source.event].exchanges if exchange.call.id == source.call
        )
        return exchange.call.name, frozenset(item.text for item in exchange.arguments)

    def _learn_secrets(self, text: str, spans: Any) -> None:
        """Remember a secret, so that it is hidden too where it is repeated with nothing to mark it."""
        for start, end in spans:
            if end - start >= 4 and len(self.secrets) < _MOST_SECRETS:
                self.secrets.add(text[start:end])


@contextmanager
def _placed(arrival: Arrival) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"message {arrival.place} {error}") from None
