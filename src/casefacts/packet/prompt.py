"""The prompt of one case: it only grows, until a rebuild starts it afresh. `compact` and `packet` both come here."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from casefacts.errors import BudgetError, InputError
from casefacts.history import PAUSE, History
from casefacts.packet import snapshot, updates, weights
from casefacts.packet.meter import Meter
from casefacts.packet.open_turn import OpenTurn
from casefacts.packet.pool import Pool
from casefacts.packet.rebuild import Rebuild
from casefacts.packet.terms import Line, Numbering, Terms
from casefacts.records.events import Event
from casefacts.wire import edit
from casefacts.wire.lasting import is_compaction
from casefacts.wire.message import Message, parse

Layout: TypeAlias = Literal["append", "top"]
# Providers cache nothing shorter than this, so below it a rebuild costs nothing and may as well keep more.
CACHE_MINIMUM = 1024
_CALIBRATION_SAMPLE = 500


@dataclass(frozen=True, slots=True)
class Order:
    """What the caller asks of one request."""

    budget: int
    layout: Layout = "append"
    recall: bool = False
    context: str = ""  # a digest of the system prompt and tools
    rebuild: bool = False
    stateless: bool = False
    notes: bool = False


@dataclass(slots=True)
class Basis:
    """How the present prompt was begun. It is stored with each rebuild."""

    reason: str = ""
    budget: int = 0
    layout: str = "append"
    context: str = ""
    facts: int = 0  # tokens
    summary: int = 0
    retired: int = 0
    records: list[str] = field(default_factory=list)  # left out
    rows: list[Any] = field(default_factory=list)


class Prompt:
    def __init__(self, history: History, meter: Meter) -> None:
        self.history, self.meter = history, meter
        self.messages: list[Message] = []
        self.tokens = 0
        self.update_tokens = 0
        self.basis = Basis()
        self.shortened: list[Any] = []
        self.fresh = False  # whether the latest request began with a rebuild
        self._through = 0  # how much of the thread the prompt accounts for
        self._told: dict[str, str] = {}  # the declared lines as the model last saw them
        self._sent_at: float | None = None
        self._pool = Pool(history, meter)
        self._counted = self._total = 0
        self._reported: tuple[int, int] | None = None
        self._growth = [0, 0]  # tokens between requests: as we counted them, and as the provider did

    def next(self, order: Order, now: float, lines: list[Line]) -> Event | None:
        """Bring the prompt up to date, and return the event that records how. None if it is as it was."""
        history, thread = self.history, self.history.thread
        thread.settle()
        if all(message.role == "system" for message in thread.order[:64]) and not history.turn:
            raise InputError("there is no conversation yet: add a user message first")
        terms = self._terms(order)
        lines = updates.within_budget(lines, self.meter, terms.budget)
        told = self._told
        changed = [line for line in lines if told.get(line.id, line.text if line.quiet else None) != line.text]
        news = [line.alone for line in changed]
        reason = self._reason(order, terms, changed, now)
        data = None if reason else self._append(terms, news, order.stateless)
        if data is None:
            terms = replace(terms, declared=updates.for_the_block(lines, self.meter, terms.budget))
            data = self._rebuild(order, terms, reason or "budget")
            changed = lines
        elif not data["messages"]:
            return None
        elif order.context != self.basis.context and not self.messages:
            data["context"] = order.context
        if changed and (data.get("rebuild") or (data.get("update") and self._can_carry_news())):
            data["told"] = {line.id: line.text for line in changed}
        self._apply(data, data["messages"], now)
        data["messages"] = [self._stored(message) for message in data["messages"]]
        history.head += 1
        return Event(history.head, "sent", now, data)

    def brief(self, order: Order, lines: list[Line]) -> str:
        """A snapshot of the whole case, with no turns beside it. The prompt is not changed."""
        declared = updates.for_the_block(
            updates.within_budget(lines, self.meter, order.budget), self.meter, order.budget
        )
        terms = Terms(order.budget, order.budget, False, declared, True, "all")
        if (needed := snapshot.least_tokens(self.meter, terms)) > order.budget:
            raise BudgetError(order.budget, needed)
        candidates = self._pool.candidates(order.budget)
        return snapshot.take(self._pool, candidates, terms, snapshot.Visible(set(), {}, True), order.budget).text

    def replay(self, event: Event) -> None:
        if event.type == "sent":
            entries = self.history.entries
            stored = event.data["messages"]
            self._apply(
                event.data,
                [entries[item].message if isinstance(item, int) else parse(item[1], item[0]) for item in stored],
                event.at,
            )
        elif event.type == "message" and "input_tokens" in event.data:
            self.calibrate(event.data["input_tokens"])

    def calibrate(self, reported: int) -> None:
        """Learn from the provider's count of the last request. Comparing growth cancels out the system prompt."""
        if self._reported and self.tokens > self._reported[0] and reported > self._reported[1]:
            self._growth = [
                self._growth[0] + self.tokens - self._reported[0],
                self._growth[1] + reported - self._reported[1],
            ]
        self._reported = (self.tokens, reported) if self.tokens else None

    @property
    def scale(self) -> float:
        """How many of the provider's tokens one of ours has turned out to be. It only ever tightens the budget."""
        counted, reported = self._growth
        return min(2.0, max(1.0, reported / counted)) if counted >= _CALIBRATION_SAMPLE else 1.0

    def _terms(self, order: Order) -> Terms:
        budget = int(order.budget / self.scale)
        if order.layout == "top":
            target = budget
        elif order.stateless:  # some room is left for a signed tool loop, during which nothing may be rebuilt
            target = budget - min(max(0, budget - 1500), budget // 4)
        else:
            target = int(max(0.85 * min(budget, CACHE_MINIMUM) + 0.25 * max(0, budget - CACHE_MINIMUM), 0.4 * budget))
        numbered = order.recall or self.history.pauses or target >= weights.SPARSE_BELOW
        numbering: Numbering = "all" if numbered else "sparse" if target >= weights.TERSE_BELOW else "none"
        return Terms(budget, target, order.recall, [], order.layout == "top", numbering)

    def _sealed(self) -> bool:
        """Anthropic's thinking is valid only while all before it is unchanged, so its tool loop cannot be rebuilt."""
        thread = self.history.thread
        if thread.dialect != "anthropic" or not self.messages or thread.order[-1].role == "user":
            return False
        return any(message.signed for message in thread.order[thread.turn_start(len(thread.order)) or 0 :])

    def _can_carry_news(self) -> bool:
        """News goes on the request's last message, if that has not gone out yet and is not the agent's own."""
        new = reversed(self.history.thread.order[self._through :])
        return next((message.role != "assistant" for message in new if message.role != "system"), False)

    def _reason(self, order: Order, terms: Terms, news: list[Line], now: float) -> str:
        """Why the prompt must start afresh, budget apart."""
        thread, basis = self.history.thread, self.basis
        new = thread.order[self._through :]
        if thread.changed_at is not None and thread.changed_at < self._through:
            return "late result"
        if self._sealed():
            return ""
        if order.rebuild:
            return "requested"
        if order.layout == "top" and (new or news or basis.layout != "top" or order.budget != basis.budget):
            return "layout"
        if not self.messages:
            carries_block = any(entry.block for entry in list(self.history.entries.values())[:8] if entry.turn <= 2)
            return "declared" if news else "quoted block" if carries_block and not order.stateless else ""
        if order.context != basis.context:
            return "system prompt or tools changed"  # or whether notes are shown
        if basis.retired and order.budget > basis.budget * 1.25:
            self._pool = Pool(self.history, self.meter)
            return "larger budget"
        if news and (not self._can_carry_news() or any(updates.withdraws(line, self._told) for line in news)):
            return "declared"
        expired = self._sent_at is not None and now - self._sent_at >= PAUSE
        if basis.retired and new and new[-1].role == "user":
            if expired and self.tokens > terms.target:
                return "cache expired"
            if any(map(is_compaction, new)):
                return "provider compaction"
        return ""

    def _append(self, terms: Terms, news: list[str], stateless: bool) -> dict[str, Any] | None:
        """The new messages as they go out, or None if they do not fit."""
        history = self.history
        new = edit.join_results(history.thread.order[self._through :])
        if not self.messages and self._thread_tokens() > terms.budget:
            return None
        carrier = next((message for message in reversed(new) if message.role != "system"), None)
        if carrier and carrier.role == "user" and self.basis.retired:
            news = [*news, *updates.reminders(history, new)]
        data: dict[str, Any] = {}
        outgoing = []
        for message in new:
            entry = history.entries.get(message.event)
            carries = news if message is carrier and message.role != "assistant" else None
            # compact is given its own output again. A ledger never is, so there a block can only be pasted or forged.
            own_block = stateless and entry and entry.block and not self.basis.reason and not carries
            outgoing.append(message if own_block else updates.outgoing(history, message, carries))
            if carries or updates.context(history, message):
                data["update"] = data.get("update", 0) + self.meter.message(outgoing[-1]) - self.meter.message(message)
        room = terms.budget - self.tokens
        if self.meter.conversation(outgoing) > room:
            if not self._sealed():
                return None
            if self.meter.conversation(outgoing) > max(room, terms.budget // 2):
                shrinker = OpenTurn(self._pool, self._pool.candidates(terms.target), terms)
                outgoing = shrinker.shrink_round(
                    [updates.defused(message) for message in new], max(room, terms.budget // 4)
                )
                data = {"rows": shrinker.shortened}
        return {**data, "messages": outgoing}

    def _rebuild(self, order: Order, terms: Terms, reason: str) -> dict[str, Any]:
        built = Rebuild(self._pool, terms, self._thread_tokens()).run()
        basis = Basis(reason, order.budget, order.layout, order.context, retired=built.retired)
        if built.snapshot:
            basis.facts, basis.summary = self.meter.count(built.snapshot.facts), self.meter.count(built.snapshot.story)
            basis.records, basis.rows = built.snapshot.records_left_out, built.snapshot.rows
        data = {"rebuild": {name: getattr(basis, name) for name in Basis.__slots__}, "messages": built.messages}
        return {**data, "rows": built.shortened} if built.shortened else data

    def _apply(self, data: dict[str, Any], messages: list[Message], at: float) -> None:
        self.fresh = "rebuild" in data
        if self.fresh:
            self.basis, self._told = Basis(**data["rebuild"]), {}
            self.messages, self.shortened, self.tokens, self.update_tokens, self._reported = [], [], 0, 0, None
        elif "context" in data:
            self.basis.context = data["context"]
        self.messages += messages
        self.tokens += self.meter.conversation(messages)
        self.update_tokens += data.get("update", 0)
        self.shortened += data.get("rows", ())
        self._told.update(data.get("told", ()))
        self._through, self._sent_at = len(self.history.thread.order), at
        self.history.thread.changed_at = None

    def _stored(self, message: Message) -> Any:
        """A message that went out as it came in is stored as its event's number."""
        entry = self.history.entries.get(message.event)
        return message.event if entry and entry.message is message else [message.event, message.raw]

    def _thread_tokens(self) -> int:
        order = self.history.thread.order
        if self.history.thread.changed_at is not None:
            self._counted = self._total = 0
        self._total += self.meter.conversation(order[self._counted :])
        self._counted = len(order)
        return self._total
