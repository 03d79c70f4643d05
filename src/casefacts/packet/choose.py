"""Chooses notes greedily by new information for each token, tier by tier."""

from collections import Counter, defaultdict
from heapq import heapify, heappop, heappush

from casefacts.packet.notes import Note, Tier
from casefacts.packet.pool import Candidates

# Holds, corrections and actions come first, but past this share of the room they compete with everything else.
TIERED_SHARE = 0.85
# Below this worth for each token, a line is only clutter.
LEAST_WORTH = 0.04


class Choice:
    def __init__(
        self, candidates: Candidates, notes: list[Note], told: set[str], number_cost: dict[str, float], narrative: float
    ) -> None:
        """`notes` are those that may be chosen, and `told` the terms that the kept turns already give.

        `narrative` is how far anything but an exact value counts: less, when there is hardly room for the values.
        """
        self.narrative = narrative
        self.weights, self.boosts, self.told = candidates.weights, candidates.boosts, told
        self.decisions = candidates.decisions
        self.notes, self.number_cost = notes, number_cost
        self.chosen: dict[Note, None] = {}  # in the order of choosing
        self.spent = 0.0
        self.promise: dict[int, float] = defaultdict(float)  # by event: the best that any of its notes offered
        in_order = sorted(notes, key=lambda note: note.section == "facts")[::-1]  # at one place, a whole sentence wins
        self._at = {note.place: note for note in in_order if note.joint or note.record}
        self._given = frozenset(told)
        self._bar = 0.0  # the best worth for each token that found no room
        self._outgrown: set[Note] = set()
        self._followers: dict[Note, list[Note]] = defaultdict(list)
        for note in notes:
            if note.parent:
                self._followers[note.parent].append(note)
            if note.short:
                self._followers[note.short].append(note)

    def fill(self, room: float, least: float = LEAST_WORTH) -> list[Note]:
        for tier in (Tier.BINDING, Tier.SETTLED):
            self._fill([note for note in self.notes if note.tier == tier], room * TIERED_SHARE, 0, follow=False)
        self._fill(self.notes, room, least, follow=True)
        if self._prune():
            self._fill(self.notes, room, least, follow=True)
        for note in self.chosen:
            self.promise[note.place[0]] += 10 * (Tier.OTHER + 1 - note.tier)
        return list(self.chosen)

    def _prune(self) -> bool:
        """Give back the room of sentences that later choices have said over again."""
        shown = [note for note in self.chosen if note not in self._outgrown]
        times = Counter(term for note in shown for term in note.terms)
        needed = {self._at.get(place) for note in shown for place in note.needs}
        spent = self.spent
        for note in shown:
            if note.section != "story" or note.parent is None or note in needed:
                continue
            alone = (
                sum(other in self.chosen and other not in self._outgrown for other in self._followers[note.parent]) == 1
            )
            cost = note.cost + (note.parent.cost + self.number_cost["story"] if alone else 0)
            own = (
                note.bonus
                + note.decides * self.decisions.get(note.place[0], 0)
                + sum(weight for term, weight in note.terms.items() if times[term] == 1 and term not in self._given)
            )
            if own * self.weights.get(note.place[0], 1.0) / cost < self._bar * 0.9:
                times.subtract(note.terms.keys())
                self.told -= {term for term in note.terms if not times[term]} - self._given
                for gone in (note, note.short, note.parent if alone else None):
                    self.chosen.pop(gone, None)  # type: ignore[arg-type]
                self.spent -= cost
        return self.spent < spent

    def _fill(self, notes: list[Note], room: float, least: float, follow: bool) -> None:
        # A note's worth only falls as others are chosen, so a stale score is an upper bound and most are never redone.
        heap = [(-self._offer(note)[0], -number, note) for number, note in enumerate(notes) if note not in self.chosen]
        for score, _, note in heap:
            self.promise[note.place[0]] = max(self.promise[note.place[0]], -score)
        heapify(heap)
        pushed = 0
        while heap and (room - self.spent >= 3 or (follow and not self._bar)):
            _, order, note = heappop(heap)
            if note in self.chosen or note in self._outgrown:
                continue
            score, cost, group = self._offer(note)
            if score <= least:
                continue
            if self.spent + cost > room:
                self._bar = max(self._bar, score * follow)
                continue
            if heap and score < -heap[0][0] - 1e-9:
                heappush(heap, (-score, order, note))
                continue
            self.spent += cost
            for member in reversed(group):
                self.chosen[member] = None
                self.told.update(member.terms)
                if member.short:
                    self._outgrown.add(member.short)
            for member in group if follow else ():  # its heading is now paid for, so its neighbors cost less
                for follower in self._followers.get(member, ()):
                    if follower not in self.chosen:
                        pushed += 1
                        heappush(heap, (-self._offer(follower)[0], pushed, follower))

    def _offer(self, note: Note) -> tuple[float, float, list[Note]]:
        """The worth for each token, and the cost, of a note together with all that it cannot go without."""
        group, told, boosts = [note], self.told, self.boosts
        gain = cost = 0.0
        for member in group:
            cost += (
                max(1.0, member.cost - member.short.cost)
                if member.short in self.chosen and member.short
                else member.cost
            )
            own = self.narrative * member.bonus
            if member.decides:
                own += member.decides * self.decisions.get(member.place[0], 0)
            for term, weight in member.terms.items():
                if term not in told and (member is note or term not in note.terms):
                    own += weight * (boosts.get(term, 1.0) if term[0] == "=" else self.narrative)
            gain += own * self.weights.get(member.place[0], 1.0)
            parent = member.parent
            if parent is None:
                cost += self.number_cost[member.section]
            elif parent not in self.chosen and parent not in group:
                group.append(parent)
            for place in member.needs:
                needed = self._at.get(place)
                if needed and needed not in self.chosen and needed not in group:
                    group.append(needed)
        return gain / cost, cost, group
