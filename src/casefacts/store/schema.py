"""The tables, and the steps that bring a ledger of any earlier format up to them."""

from collections.abc import Callable, Iterator

from sqlalchemy import Column, Dialect, Double, Index, Integer, MetaData, Table, Text, UniqueConstraint
from sqlalchemy.schema import CreateIndex, CreateTable

metadata = MetaData()
format_version = Table("casefacts_format", metadata, Column("version", Integer, nullable=False))
cases = Table(
    "casefacts_cases",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("customer", Text),
    UniqueConstraint("tenant", "name"),
)
by_customer = Index("casefacts_cases_by_customer", cases.c.tenant, cases.c.customer)
# The key makes a gap or a duplicate impossible. `data` is JSON as ASCII text, which keeps key order,
# NUL and lone surrogates.
events = Table(
    "casefacts_events",
    metadata,
    Column("case_id", Integer, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("type", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("key", Text),
    Column("data", Text, nullable=False),
    sqlite_with_rowid=False,
)


def _first(dialect: Dialect) -> Iterator[str]:
    statements = (CreateTable(cases), CreateTable(events), CreateIndex(by_customer))
    return (str(statement.compile(dialect=dialect)) for statement in statements)


# Step n gives the statements that take a ledger from format n to n + 1. A released step never changes: when a table
# above does, its old definition moves into the step that made it.
MIGRATIONS: list[Callable[[Dialect], Iterator[str]]] = [_first]
