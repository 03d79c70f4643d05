"""The ledger's storage: an append-only table of events."""
