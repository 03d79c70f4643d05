"""A case together with the same customer's other cases.

Nothing is copied from one case to another. A carried approval is read where it was made, so a reversal there holds
here, and it cannot be used once in each.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from casefacts.history import History
from casefacts.records.record import Record

_LIVE = frozenset({"active", "open", "proposed", "approved"})


@dataclass(slots=True)
class View:
    history: History
    earlier: dict[str, History] = field(default_factory=dict)  # the cases that this one carries from, by id
    others: dict[str, History] = field(default_factory=dict)  # all of the customer's other cases that were loaded

    def declared(self) -> Iterator[Record]:
        """This case's declared records, and the carried ones."""
        yield from self.carried()
        yield from self.history.fold.declared.values()

    def carried(self) -> Iterator[Record]:
        """Commitments, holds and tasks of earlier cases that were still live when this case took them up."""
        for name, history in self.earlier.items():
            fold = history.fold
            said = (*fold.recent("customer", "hold", "instruction", "request"), *fold.recent("representative", "offer"))
            for record in dict.fromkeys((*fold.declared.values(), *said, *fold.recent("tool", "approval"))):
                closed_since = record.history[-1].at >= (self.history.carries_from or 0) and len(record.history) > 1
                doubted_hold = record.type == "hold" and record.status == "stated"
                if record.kind != "fact" and (record.status in _LIVE or doubted_hold or closed_since):
                    yield record.copy(name)

    def histories(self) -> list[History]:
        return [self.history, *self.others.values()]
