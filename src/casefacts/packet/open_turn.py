"""Fits the open turn: the newest user message, and the tool rounds that have followed it."""

from casefacts.errors import BudgetError
from casefacts.language.words import fold
from casefacts.packet import shrink, updates, weights
from casefacts.packet.pool import Candidates, Pool
from casefacts.packet.terms import Terms
from casefacts.wire import edit
from casefacts.wire.message import Message

LEAST_USER = 64  # tokens that a shortened user message keeps
LEAST_SNAPSHOT = 250  # tokens that a useful block takes


class OpenTurn:
    def __init__(self, pool: Pool, candidates: Candidates, terms: Terms) -> None:
        self.pool, self.candidates, self.terms, self.meter = pool, candidates, terms, pool.meter
        self.shortened: list[tuple[int, int, int]] = []  # event, rows shown, rows in all

    def fit(self, user: Message, rounds_from: int, frame: int, taken: int, alone: bool) -> tuple[list[Message], int]:
        """As much of the turn as fits, and the position from which its rounds are kept.

        `frame` is the least that the block takes, and `taken` what else must stay. With `alone`, all else fits.
        """
        history, cost, budget = self.pool.history, self.meter.conversation, self.terms.budget
        least = min(cost([user]), LEAST_USER)
        if budget - frame < least:
            raise BudgetError(budget, frame + least)
        room = max(least, budget - frame - taken)
        if cost([user]) > room:
            allowed = max(least, min(room, self.terms.target) * 2 // 3)
            user = shrink.shrink_message(user, allowed, self.meter, self.terms.recall)
            self.shortened.append((user.event, 0, 0))
        room -= cost([user])
        rest = [updates.outgoing(history, message) for message in history.thread.order[rounds_from:]]
        starts = [0, *(position - rounds_from for position in history.thread.round_starts(rounds_from))]
        signed, first = any(message.signed for message in rest), 0
        if not signed and cost(rest) > room - budget * (1 - weights.OPEN_TURN_SHARE):
            allowed = min(room, self.terms.target) // 2
            first = next((start for start in starts if cost(rest[start:]) <= allowed), starts[-1])
        older, newest = rest[first : starts[-1]], rest[starts[-1] :]
        # A result is read whole whenever it fits beside the least that a useful block takes.
        if cost(older + newest) > room - (0 if alone else min(LEAST_SNAPSHOT, budget * weights.RESERVED_SHARE)):
            # In a small budget the block needs most of the room; in a large one the unread result can have half.
            small = int(min(room, self.terms.target) * weights.SHORTENED_SHARE)
            if alone:  # there is no block to share with
                small = max(small, min(room, self.terms.target))
            allowed = max(small, min(room // 2, room - weights.SNAPSHOT_FLOOR)) - cost(older)
            newest = self.shrink_round(newest, max(allowed, budget // 4 if signed else 0))
        if cost(older + newest) > room and not signed:  # even the call is too large, so the block tells of it instead
            self.shortened = [entry for entry in self.shortened if entry[0] == user.event]
            return [user], len(history.thread.order)
        return [user, *older, *newest], rounds_from + first

    def shrink_round(self, messages: list[Message], room: int) -> list[Message]:
        """Share the room among a round's results: the small ones stay whole, and the large ones split the rest."""
        meter = self.meter
        sizes = {result.call_id: meter.result(result.text) for message in messages for result in message.results}
        if meter.conversation(messages) - sum(sizes.values()) > max(room, self.terms.budget // 2):
            messages = [self._without_attachments(message) for message in messages]
        left = room - meter.conversation(messages) + sum(sizes.values())
        shares = {}
        for number, call_id in enumerate(sorted(sizes, key=sizes.__getitem__)):
            shares[call_id] = min(sizes[call_id], max(shrink.LEAST_RESULT, left // (len(sizes) - number)))
            left -= shares[call_id]
        items = list(self.pool.items.values())[-2 * len(sizes) - len(messages) :]
        found = {result.exchange.call.id: result for item in items for result in item.results}

        def shorter(call_id: str, text: str) -> str:
            if shares[call_id] == sizes[call_id] or call_id not in found:
                return text
            result = found[call_id]
            text, shown = shrink.shrink_result(result, self.candidates.heat, shares[call_id], meter, self.terms.recall)
            self.shortened.append((result.exchange.result_event, shown, result.listed))
            return text

        return [edit.map_results(message, shorter) if message.results else message for message in messages]

    def partly_shown(self, messages: list[Message]) -> dict[int, str]:
        """The text that is left of each shortened message, by its event."""
        events = {event for event, _, _ in self.shortened}
        texts = ((m.event, " ".join([m.text, *(result.text for result in m.results)])) for m in messages)
        return {event: fold(text) for event, text in texts if event in events}

    def _without_attachments(self, message: Message) -> Message:
        if not (message.results and message.attachments):
            return message
        self.shortened.append((message.event, 0, 0))
        mark = "[Attached items are left out to fit.]"
        return edit.map_results(message, lambda _, text: f"{text}\n{mark}", keep_attachments=False)
