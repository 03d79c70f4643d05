"""The notes that a rebuild chooses from, weighted for the case as it stands now.

The pool is a cache over the history. After each rebuild it forgets its least promising messages, which is what keeps a
rebuild's cost level however long the case runs. The ledger still has them, and recall finds them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice

from casefacts.extract.exchange import Exchange
from casefacts.history import Entry, History
from casefacts.language.words import term_of
from casefacts.packet import weights
from casefacts.packet.meter import Meter
from casefacts.packet.notes import Note, Tier
from casefacts.packet.pointing import Result, mentions
from casefacts.packet.results import Rows, heading
from casefacts.packet.setting import setting_of
from casefacts.packet.speech import speech_notes
from casefacts.packet.statuses import disputes_between_tools
from casefacts.wire.tools import RECALL

ROWS_PER_RESULT = 14


@dataclass(slots=True)
class Item:
    entry: Entry
    notes: list[Note]
    mentions: dict[str, float]
    pointing: float  # how squarely it points at what it mentions
    aside: bool
    answered: bool  # the other side has spoken since, so the notes are final
    results: list[Result] = field(default_factory=list)


@dataclass(slots=True)
class Candidates:
    notes: list[Note]
    weights: dict[int, float]  # by event
    decisions: dict[int, float]  # by event: what a decision made there is still worth
    boosts: dict[str, float]  # by term
    heat: dict[str, float]  # by term: how lately the dialogue mentioned it, from 0 to 1


class Pool:
    def __init__(self, history: History, meter: Meter) -> None:
        self.history, self.meter = history, meter
        self.items: dict[int, Item] = {}
        self._seen = 0  # entries so far

    def _refresh(self) -> None:
        history = self.history
        fresh = list(islice(reversed(history.entries), len(history.entries) - self._seen))[::-1]
        self._seen = len(history.entries)
        stale = {event for event in history.fold.touched if event in history.entries}
        stale.update(event for event, item in self.items.items() if not item.answered)
        history.fold.touched.clear()
        revived = not stale.issubset(self.items.keys() | fresh)
        for event in (*sorted(stale.difference(fresh)), *fresh):
            if history.entries[event].message.role != "system":
                self.items[event] = self._item(history.entries[event])
        if revived:
            self.items = dict(sorted(self.items.items()))

    def candidates(self, room: int) -> Candidates:
        """Every note, with weights that favor what is recent, and what bears on the newest question."""
        self._refresh()
        newest_user = self.items.get(self.history.newest_user)
        question = newest_user.mentions if newest_user else {}
        heat, recency = self._heat()
        spread = Counter(term for item in self.items.values() for term in item.mentions.keys() & question.keys())
        asked = {term: max(question[term], 0.5) / count**0.7 for term, count in spread.items()}
        interest = self._interest(asked)
        factors = {
            event: (1 + weights.RECENCY * recency[event]) * (1 + interest.get(item.entry.turn, 0))
            for event, item in self.items.items()
        }
        said = [
            {
                term
                for item in self.items.values()
                if item.entry.by_customer is side
                for term in item.mentions
                if term[0] == "="
            }
            for side in (True, False)
        ]
        boosts = dict.fromkeys(said[0] & said[1], weights.ECHOED)
        notes = [note for item in self.items.values() for note in item.notes]
        self._link(heat, recency)
        newest = next(reversed(self.items.values()), None)
        if newest and newest.entry.message.results:  # in the middle of a tool loop
            heat.update(
                ("last" + term_of(item.text), 1.0) for exchange in newest.entry.exchanges for item in exchange.arguments
            )
        for event, item in self.items.items():
            for exchange in item.entry.exchanges:
                notes += self._call_notes(item, exchange, heat, recency[event], ROWS_PER_RESULT + room // 300)
        opening = next(
            (event for event, item in self.items.items() if item.entry.message.role == "user" and not item.aside), 0
        )
        factors[opening] = factors.get(opening, 1.0) * weights.OPENING
        decisions = {event: weights.DECISION * level**3 for event, level in recency.items() if level > 0.1}
        return Candidates(notes, factors, decisions, boosts, heat)

    def _link(self, heat: dict[str, float], recency: dict[int, float]) -> None:
        """To name a payee is to point at the payments that hold its id, too."""
        linked: dict[str, float] = {}
        for event, item in self.items.items():
            for result in item.results:
                pointing = result.pointing(heat)
                likely = result.likelihoods(pointing, recency[event])
                for row in nlargest(2, (row for row in pointing.by_row if row.listed), key=pointing.by_row.__getitem__):
                    for own in [part for part in row.fields if part.is_id][:1]:
                        linked[term_of(own.text)] = weights.LINKED * min(1.0, likely.of(row))
        heat.update([(term, level) for term, level in linked.items() if level > heat.get(term, 0)])

    def values_in(self, events: set[int]) -> set[str]:
        """The terms of the values that these messages give."""
        items = [self.items[event] for event in events if event in self.items]
        sources: list[Iterable[str]] = [
            *(item.mentions for item in items),
            *(result.index for item in items for result in item.results),
        ]
        return {term for terms in sources for term in terms if term[0] == "="}

    def forget(self, promise: dict[int, float], keep_from: int, room: int) -> None:
        """Keep about three snapshots' worth of the messages before `keep_from`, the most promising first."""
        allowance = max(4000, 3 * room)
        for event in sorted(
            (event for event in self.items if event < keep_from), key=lambda e: (-promise.get(e, 0), -e)
        ):
            item = self.items[event]
            allowance -= 5 + int(sum(note.cost for note in item.notes)) + 150 * len(item.results)
            if allowance < 0:
                del self.items[event]

    def _item(self, entry: Entry) -> Item:
        history, message = self.history, entry.message
        setting = setting_of(history, entry) if message.text or message.attachments else None
        notes = speech_notes(history, entry, setting) if setting else []
        notes += disputes_between_tools(history, message.event) if message.results else []
        self.price(notes)
        named = mentions(history.reading(message.event))
        for exchange in entry.exchanges if message.calls else ():
            for argument in exchange.arguments:
                term = term_of(argument.text)
                named.update({term: 1.0, "passed" + term: 1.0})
        aside = setting is not None and setting.idle
        crowd = sum(term[0] == "=" for term in named) / weights.CROWD
        pointing = (weights.AGENT_MENTION if message.text and not entry.by_customer else 1.0) / max(1.0, crowd) ** 0.7
        item = Item(entry, notes, named, pointing, aside, bool(entry.answered_in) or not message.text)
        if message.results:
            known = self.items.get(message.event)
            tables = ((exchange, history.table(exchange)) for exchange in entry.exchanges)
            item.results = known.results if known else [Result(exchange, table) for exchange, table in tables if table]
        return item

    def price(self, notes: list[Note]) -> None:
        weigh = self.meter.weigh
        for note in notes:
            line: Note | None = note
            while line and not line.cost:
                own_line = (
                    1.0
                    if line.parent is None
                    else 2.0
                    if line.joint is None
                    else 0.8 * len(line.joint.strip()) * bool(line.parent.text)
                )
                line.cost = (weigh(" " + line.text) if line.text else 0.01) + own_line + (7 if line.rows > 1 else 0)
                line = line.parent

    def _heat(self) -> tuple[dict[str, float], dict[int, float]]:
        heat: dict[str, float] = {}
        recency: dict[int, float] = {}
        turns: dict[int, float] = {}
        age = 0.0
        for item in reversed(self.items.values()):
            if item.entry.message.role == "user":
                turns[item.entry.turn] = 0.5 ** (age / weights.HALF_LIFE) * (weights.IDLE if item.aside else 1)
                age += 0.1 if item.aside else 1
        for event, item in self.items.items():
            recency[event] = level = turns.get(item.entry.turn, 0.0)
            level = (weights.OLD_MENTION + (1 - weights.OLD_MENTION) * level) * item.pointing
            heat.update([(term, level) for term in item.mentions if heat.get(term, 0) < level])
        return heat, recency

    def _interest(self, asked: dict[str, float]) -> dict[int, float]:
        """A turn that bears on the newest question, or holds a status or a call, lends interest to its neighbors."""
        own: dict[int, float] = {}
        last = self.history.turn
        for item in self.items.values():
            if item.entry.turn == last:
                continue
            score = weights.QUESTION * min(1.0, sum(asked[term] for term in asked.keys() & item.mentions.keys()))
            if item.entry.exchanges or any(note.record and note.bonus >= 5 for note in item.notes):
                score += weights.ANCHOR
            if score > own.get(item.entry.turn, 0):
                own[item.entry.turn] = score
        interest = dict(own)
        for turn, score in own.items():
            for distance, share in ((-1, 0.4), (1, 0.7), (2, 0.4)):
                interest[turn + distance] = max(interest.get(turn + distance, 0), score * share)
        return interest

    def _call_notes(
        self, item: Item, exchange: Exchange, heat: dict[str, float], recency: float, most: int
    ) -> list[Note]:
        """A call is written where its result is, or where it was made if none came."""
        history = self.history
        if item.entry.message.calls and (exchange.result_event or not exchange.record):
            return []
        if history.is_outdated(exchange) or exchange.call.name == RECALL:
            return []
        records = history.fold.of_event.get(exchange.result_event, ())
        decision = next(
            (r for r in records if r.type == "approval" and not r.declared and r.source.call == exchange.call.id), None
        )
        issue = exchange.issue and next((r.issue for r in (exchange.record, *records) if r and r.issue), exchange.issue)
        top = heading(exchange, decision, issue)
        if history.changed_a_decision(exchange):
            top.tier, top.bonus, top.restates, top.record = Tier.BINDING, 16.0, True, top.record or "decision"
        notes = [top]
        for result in item.results:
            if result.exchange is exchange and exchange.outcome != "unknown":
                subject = max(
                    (heat.get(term_of(given.text), 0) for given in exchange.arguments if given.is_id), default=0
                )
                pointing = result.pointing(heat)
                likely = result.likelihoods(pointing, max(0.15 + 0.85 * recency, subject))
                notes += Rows(result, top, heat, pointing, likely).write(most)
        self.price(notes)
        return notes
