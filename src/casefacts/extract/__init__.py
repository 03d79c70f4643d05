"""Deterministic extraction: from a message to records, each with its evidence."""
