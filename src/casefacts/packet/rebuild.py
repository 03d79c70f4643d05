"""A rebuild: which turns stay word for word, and the snapshot that stands for the rest.

Room goes first to what the application declared, then to holds and approvals, then to the open turn, then to the rest
of the snapshot, and last to older turns.
"""

from dataclasses import dataclass

from casefacts.packet import snapshot, updates, weights
from casefacts.packet.notes import Tier
from casefacts.packet.open_turn import OpenTurn
from casefacts.packet.pool import Pool
from casefacts.packet.snapshot import Snapshot, Visible
from casefacts.packet.terms import Terms
from casefacts.wire import edit, lasting
from casefacts.wire.message import Message


@dataclass(slots=True)
class Rebuilt:
    messages: list[Message]
    snapshot: Snapshot | None
    retired: int  # messages that are not in the request
    shortened: list[tuple[int, int, int]]  # event, rows shown, rows in all


class Rebuild:
    def __init__(self, pool: Pool, terms: Terms, total: int) -> None:
        """`total` is what the whole thread would cost."""
        self.pool, self.terms, self.total = pool, terms, total
        self.history, self.thread, self.cost = pool.history, pool.history.thread, pool.meter.conversation
        self.order = self.thread.order
        self.lead = next((n for n, message in enumerate(self.order) if message.role != "system"), len(self.order))
        self.candidates = pool.candidates(terms.target)
        self.frame = snapshot.least_tokens(pool.meter, terms)
        # What holds, corrections and actions need, with a share for everything else. It comes before any older turn.
        self.tiered = int(1.4 * sum(note.cost + 4 for note in self.candidates.notes if note.tier < Tier.OTHER))
        self.open_turn = OpenTurn(pool, self.candidates, terms)

    def run(self) -> Rebuilt:
        terms, cost = self.terms, self.cost
        found = self.thread.turn_start(len(self.order))
        start, rounds_from = (self.lead, self.lead) if found is None else (found, found + 1)
        user = edit.user_message(lasting.OPENER) if found is None else self._outgoing(self.order[start])
        carried = cost(self._beginning(start, user)) - cost([user])
        binding = sum(n.cost for n in self.candidates.notes if n.tier == Tier.BINDING and n.place[0] < user.event)
        taken = carried + int(min(binding, terms.budget * 0.3))
        open_turn, kept_from = self.open_turn.fit(user, rounds_from, self.frame, taken, self.total <= terms.budget)
        # A large open turn may take the request past its target, but not at the cost of the whole snapshot.
        used = cost(open_turn) + carried
        least = max(min(weights.SNAPSHOT_FLOOR, terms.target), min(self.tiered + self.frame, terms.budget * 3 // 4))
        room = max(terms.target - used, min(terms.budget - used, least))
        folded = self.order[rounds_from:kept_from]
        cut = start if folded else self._cut(start, room, self._share(room))
        finished, taken_now = self._snapshot(cut, start, folded, open_turn, room)
        if taken_now and not folded and (wider := self._cut(start, room, taken_now.tokens + 20)) < cut:
            cut = wider  # the snapshot had no use for all of its share
            finished, taken_now = self._snapshot(cut, start, folded, open_turn, room)
        turns = edit.join_results([*finished, *open_turn])
        if taken_now:
            self.pool.forget(taken_now.promise, turns[0].event, terms.target)
            if turns[0].role == "user":
                turns[0] = edit.with_text(turns[0], before=taken_now.text)
            else:
                turns.insert(0, edit.user_message(taken_now.text))
        beginning = self._beginning(kept_from if folded else cut, turns[0])
        messages = [*self.order[: self.lead], *beginning, *turns[1:]]
        return Rebuilt(messages, taken_now, self._retired(cut, folded), self.open_turn.shortened)

    def _snapshot(
        self, cut: int, start: int, folded: list[Message], open_turn: list[Message], room: int
    ) -> tuple[list[Message], Snapshot | None]:
        """The finished turns that stay, without their thinking, and the snapshot that goes before them."""
        finished = [kept for m in self.order[cut:start] if (kept := edit.without_thinking(self._outgoing(m)))]
        events = {message.event for message in self.order[cut:]} - {message.event for message in folded} - {0}
        quotes = any(self.history.entries[event].block for event in events)
        omits = bool(self._retired(cut, folded) or self.open_turn.shortened or quotes)
        if not (omits or self.terms.declared or self.terms.always_block):
            return finished, None
        visible = Visible(events, self.open_turn.partly_shown(open_turn), omits)
        room = max(self.frame, room - self.cost(finished))
        return finished, snapshot.take(self.pool, self.candidates, self.terms, visible, room)

    def _outgoing(self, message: Message) -> Message:
        return updates.outgoing(self.history, message)

    def _beginning(self, until: int, first: Message) -> list[Message]:
        """The first kept user message, with all that the retired turns pass on."""
        retired = self.thread.lasting_between(self.lead, until)
        return lasting.carried(retired, first, self.thread.dialect == "anthropic")

    def _retired(self, cut: int, folded: list[Message]) -> int:
        system = sum(message.role == "system" for message in (*self.thread.lasting_between(self.lead, cut), *folded))
        return cut - self.lead + len(folded) - system

    def _share(self, room: int) -> float:
        return max(weights.SNAPSHOT_FLOOR, room * weights.SNAPSHOT_SHARE, self.tiered + 60)

    def _cut(self, start: int, room: int, share: float) -> int:
        """The position of the first turn that stays word for word, if the snapshot takes at most `share`."""
        block = self.frame + self.tiered if self.terms.declared or self.terms.always_block else 0
        if self.total + block <= self.terms.budget:
            return self.lead
        earlier = self.total - self.cost(self.order[start:])
        cut, kept = start, 0
        while (position := self.thread.turn_start(cut)) is not None:
            turn = self.order[position:cut]
            kept += self.cost(turn)
            needed = min(share, self.frame + 60 + self.tiered + 0.7 * (earlier - kept))
            brief_last_turn = cut == start and kept <= min(room * weights.LAST_TURN_SHARE, room - self.frame)
            if not (kept + needed <= room or brief_last_turn) or any(map(self._must_retire, turn)):
                break
            cut = position
        return cut

    def _must_retire(self, message: Message) -> bool:
        """A provider ignores all before its own compaction, and a replaced value must not be the last word."""
        if message.role != "assistant":
            return False
        return lasting.is_compaction(message) or bool(updates.repeated_old_values(self.history, message))
