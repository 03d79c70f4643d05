"""A case's records, as the application reads them."""

from dataclasses import dataclass
from typing import Any

from casefacts.records.record import Kind, Record


@dataclass(frozen=True, slots=True)
class State:
    """A copy, taken at one moment: later events do not change it."""

    tenant: str
    case: str
    customer: str | None
    event: int  # the last event that it takes in
    records: tuple[Record, ...]  # oldest first, past ones too

    def find(
        self, kind: Kind | None = None, status: str | None = None, *, type: str | None = None, issue: str | None = None
    ) -> list[Record]:
        wanted = {
            name: value
            for name, value in {"kind": kind, "status": status, "type": type, "issue": issue}.items()
            if value
        }
        return [
            record for record in self.records if all(getattr(record, name) == value for name, value in wanted.items())
        ]

    def to_dict(self) -> dict[str, Any]:
        scope = {"tenant": self.tenant, "case": self.case, "customer": self.customer, "event": self.event}
        return {**scope, "records": [record.to_dict() for record in self.records]}
