"""A rebuild: which turns stay word for word, and the snapshot that stands for the rest.

Room goes first to what the application declared, then to holds and approvals, then to the open turn, then to the rest of
the snapshot, and last to older turns.
"""

from dataclasses import dataclass, field

from casefacts.errors import BudgetError
from casefacts.history import History
from casefacts.language.words import fold
from casefacts.packet import shrink, snapshot, updates, weights
from casefacts.packet.notes import Tier
from casefacts.packet.pool import Pool, question_terms
from casefacts.packet.render import Numbering
from casefacts.packet.snapshot import Snapshot
from casefacts.wire import edit, lasting
from casefacts.wire.message import Message

LEAST_SNAPSHOT = 250
LEAST_USER = 64  # tokens that a shortened user message keeps


@dataclass(frozen=True, slots=True)
class Terms:
    """What one request is to be built for."""

    budget: int
    target: int  # how much of the budget a rebuild fills, leaving the rest for later turns
    recall: bool
    declared: list[str]
    always_block: bool


@dataclass(slots=True)
class Rebuilt:
    messages: list[Message]
    snapshot: Snapshot | None
    retired: int  # messages that are not in the request
    shortened: list[tuple[int, int, int]] = field(default_factory=list)  # event, rows shown, rows in all


class Rebuild:
    def __init__(self, pool: Pool, terms: Terms, total: int) -> None:
        """`total` is what the whole thread would cost."""
        self.pool, self.terms, self.total = pool, terms, total
        self.history: History = pool.history
        self.meter = pool.meter
        self.order = self.history.thread.order
        self.lead = next((n for n, message in enumerate(self.order) if message.role != "system"), len(self.order))
        self.shortened: list[tuple[int, int, int]] = []
        roomy = terms.recall or self.history.pauses or terms.target >= weights.SPARSE_BELOW
        self.numbering: Numbering = "all" if roomy else "sparse" if terms.target >= weights.TERSE_BELOW else "none"
        pool.refresh()
        newest = self.history.newest_user
        self.candidates = pool.candidates(question_terms(self.history.reading(newest)) if newest else {}, terms.target)
        # What holds, corrections and actions need, with a share for everything else. It comes before any older turn.
        tiered = sum(note.cost + 4 for note in self.candidates.notes if note.tier < Tier.OTHER)
        self.tiered = int(tiered * 1.4)

    def run(self) -> Rebuilt:
        terms, cost = self.terms, self.meter.conversation
        start = self.history.thread.turn_start(len(self.order))
        if start is None:
            start, user, rounds_from = self.lead, edit.user_message(lasting.OPENER), self.lead
        else:
            user, rounds_from = self._prepared(self.order[start]), start + 1
        lines = snapshot.opening(terms.declared, terms.recall, True, self.numbering)
        frame = snapshot.frame_cost(self.meter, lines)
        carried = cost(self._start(start, user)) - cost([user])
        open_turn, folded_until = self._open_turn(user, rounds_from, frame, carried)
        # A large open turn may take the request past its target, but not at the cost of the whole snapshot.
        used = cost(open_turn) + carried
        least = max(min(weights.SNAPSHOT_FLOOR, terms.target), min(self.tiered + frame, terms.budget * 3 // 4))
        room = max(terms.target - used, min(terms.budget - used, least))
        cut = start if folded_until > rounds_from else self._cut(start, room)
        finished = [
            kept for message in self.order[cut:start] if (kept := edit.without_thinking(self._prepared(message)))
        ]
        turns = edit.join_results([*finished, *open_turn])
        retired = sum(message.role != "system" for message in self.order[rounds_from:folded_until])
        retired += cut - self.lead - sum(message.role == "system" for message in self._lasting(self.lead, cut))
        omits = bool(
            retired or self.shortened or any(self.history.entries[m.event].block for m in turns[:1] if m.event)
        )
        taken = None
        if omits or terms.declared or terms.always_block:
            visible = {message.event for message in (*self.order[cut:rounds_from], *self.order[folded_until:])}
            cut_short = {event for event, _, _ in self.shortened}
            partly = {
                m.event: fold(" ".join([m.text, *(r.text for r in m.results)]))
                for m in open_turn
                if m.event in cut_short
            }
            lines = snapshot.opening(terms.declared, terms.recall, omits, self.numbering)
            taken = snapshot.take(
                self.pool,
                self.candidates,
                visible - {0},
                partly,
                lines,
                max(frame, room - cost(finished)),
                self.numbering,
                terms.always_block,
            )
            if turns[0].role != "user":
                turns.insert(0, edit.user_message(taken.text))
            else:
                turns[0] = edit.with_text(turns[0], before=taken.text)
        start_of_request = self._start(folded_until if folded_until > rounds_from else cut, turns[0])
        messages = [*map(self._prepared, self.order[: self.lead]), *start_of_request, *turns[1:]]
        return Rebuilt(messages, taken, retired, self.shortened)

    def _prepared(self, message: Message) -> Message:
        return updates.outgoing(self.history, message)

    def _start(self, until: int, first: Message) -> list[Message]:
        """The first kept user message, with all that the retired turns pass on."""
        return lasting.carried(self._lasting(self.lead, until), first, self.history.thread.dialect == "anthropic")

    def _lasting(self, begin: int, end: int) -> list[Message]:
        return self.history.thread.lasting_between(begin, end)

    def _open_turn(self, user: Message, rounds_from: int, frame: int, carried: int) -> tuple[list[Message], int]:
        """The newest user message and as much of what follows as fits, and the position from which that is kept."""
        cost, terms = self.meter.conversation, self.terms
        least = min(cost([user]), LEAST_USER)
        if terms.budget - frame < least:
            raise BudgetError(terms.budget, frame + least)
        binding = sum(
            note.cost for note in self.candidates.notes if note.tier == Tier.BINDING and note.place[0] < user.event
        )
        room = max(least, terms.budget - frame - carried - int(min(binding, terms.budget * 0.3)))
        rest = [self._prepared(message) for message in self.order[rounds_from:]]
        starts = [0, *(position - rounds_from for position in self.history.thread.round_starts(rounds_from))]
        signed = any(message.signed for message in rest)
        if cost([user]) > room - (min(cost(rest[starts[-1] :]), room // 2) if cost([user]) > room else 0):
            user = shrink.shrink_message(user, max(least, min(room, terms.target) * 2 // 3), self.meter, terms.recall)
            self.shortened.append((user.event, 0, 0))
        room -= cost([user])
        first = 0
        if not signed and cost(rest) > room - terms.budget * (1 - weights.OPEN_TURN_SHARE):
            allowance = min(room, terms.target) // 2
            first = next((start for start in starts if cost(rest[start:]) <= allowance), starts[-1])
        rest = rest[first:]
        # A result is read whole whenever it fits beside the least that a useful block takes.
        if cost(rest) > room - (
            min(LEAST_SNAPSHOT, terms.budget * weights.RESERVED_SHARE) if self.total > terms.budget else 0
        ):
            newest = starts[-1] - first
            # In a small budget the block needs most of the room; in a large one the unread result can have half of it.
            share = max(
                int(min(room, terms.target) * weights.SHORTENED_SHARE), min(room // 2, room - weights.SNAPSHOT_FLOOR)
            )
            allowance = max(share - cost(rest[:newest]), terms.budget // 4 if signed else 0)
            rest[newest:] = self.shrink_round(rest[newest:], allowance)
        if cost(rest) > room and not signed:  # even the call is too large, so the block tells of it instead
            self.shortened = [entry for entry in self.shortened if entry[0] == user.event]
            return [user], len(self.order)
        return [user, *rest], rounds_from + first

    def shrink_round(self, messages: list[Message], room: int) -> list[Message]:
        """Share the room among a round's results: the small ones stay whole, and the large ones split the rest."""
        meter = self.meter
        sizes = {result.call_id: meter.result(result.text) for message in messages for result in message.results}
        keep_attachments = meter.conversation(messages) - sum(sizes.values()) <= max(room, self.terms.budget // 2)
        if not keep_attachments:
            messages = [self._without_attachments(message) for message in messages]
        left = room - meter.conversation(messages) + sum(sizes.values())
        shares = {}
        for number, call_id in enumerate(sorted(sizes, key=sizes.__getitem__)):
            shares[call_id] = min(sizes[call_id], max(shrink.LEAST_RESULT, left // (len(sizes) - number)))
            left -= shares[call_id]
        found = {
            result.exchange.call.id: result
            for m in messages
            if m.event in self.pool.items
            for result in self.pool.items[m.event].results
        }

        def shorter(call_id: str, text: str) -> str:
            if shares[call_id] == sizes[call_id] or call_id not in found:
                return text
            result = found[call_id]
            text, shown = shrink.shrink_result(result, self.candidates.heat, shares[call_id], meter, self.terms.recall)
            self.shortened.append((result.exchange.result_event, shown, result.listed))
            return text

        return [edit.map_results(message, shorter) if message.results else message for message in messages]

    def _without_attachments(self, message: Message) -> Message:
        if not (message.results and message.attachments):
            return message
        self.shortened.append((message.event, 0, 0))
        return edit.map_results(
            message, lambda _, text: f"{text}\n[Attached items are left out to fit.]", keep_attachments=False
        )

    def _cut(self, start: int, room: int) -> int:
        """The position of the first turn that stays word for word."""
        thread, cost = self.history.thread, self.meter.conversation
        share = max(weights.SNAPSHOT_FLOOR, room * weights.SNAPSHOT_SHARE, self.tiered + 60)
        earlier = self.total - cost(self.order[start:])
        if (
            earlier + (min(share, self.terms.budget - self.total) if self.terms.always_block else 0)
            <= self.terms.budget - (self.total - earlier) - self._declared_cost()
        ):
            return self.lead
        cut, kept = start, 0
        while cut > self.lead:
            position = thread.turn_start(cut)
            position = self.lead if position is None else position
            turn = self.order[position:cut]
            kept += cost(turn)
            fits = kept + min(share, 80 + self.tiered + 0.7 * (earlier - kept)) <= room or (
                cut == start and kept <= room * weights.LAST_TURN_SHARE
            )
            if not fits or turn[0].role != "user" or any(map(self._must_retire, turn)):
                break
            cut = position
        return cut

    def _declared_cost(self) -> int:
        terms = self.terms
        return (
            snapshot.frame_cost(self.meter, snapshot.opening(terms.declared, terms.recall, True, self.numbering))
            if terms.declared or terms.always_block
            else 0
        )

    def _must_retire(self, message: Message) -> bool:
        """A provider ignores all before its own compaction, and a replaced value must not be the last word."""
        if message.role != "assistant":
            return False
        if message.lasting and any(
            isinstance(part, dict) and part.get("type") == "compaction" for part in message.opaque
        ):
            return True
        return bool(updates.repeated_old_values(self.history, message))
