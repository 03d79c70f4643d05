"""Reads and appends events. Statements are compiled once and run on the driver's own cursor."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ClauseElement, and_, bindparam, delete, func, insert, literal_column, select, update
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateTable

from casefacts.errors import StoreError
from casefacts.records.events import Event
from casefacts.store import schema
from casefacts.store.schema import cases, events, format_version

LOCK_TIMEOUT = 15.0
_DIALECT = sqlite.dialect(paramstyle="named")
_encode = json.JSONEncoder(separators=(",", ":")).encode


def _sql(statement: ClauseElement) -> str:
    return str(statement.compile(dialect=_DIALECT))


_FIND = _sql(select(cases.c.id).where(cases.c.tenant == bindparam("tenant"), cases.c.name == bindparam("name")))
_CREATE = _sql(insert(cases).values(tenant=bindparam("tenant"), name=bindparam("name")).inline())
_BIND = _sql(update(cases).where(cases.c.id == bindparam("case")).values(customer=bindparam("customer")))
_APPEND = _sql(insert(events))
_AFTER = _sql(
    select(events.c.number, events.c.type, events.c.at, events.c.data, events.c.key)
    .where(events.c.case_id == bindparam("case"), events.c.number > bindparam("head"))
    .order_by(events.c.number)
)
_OF_CUSTOMER = _sql(
    select(cases.c.id, cases.c.name)
    .where(cases.c.tenant == bindparam("tenant"), cases.c.customer == bindparam("customer"))
    .order_by(cases.c.id)
)
_LIST = _sql(
    select(cases.c.tenant, cases.c.name, cases.c.customer, func.count(), func.max(events.c.at))
    .join_from(cases, events, and_(events.c.case_id == cases.c.id, events.c.type != literal_column("'sent'")))
    .where(func.coalesce(bindparam("tenant"), cases.c.tenant) == cases.c.tenant)
    .add_columns(func.count().filter(events.c.type == literal_column("'message'")))
    .group_by(cases.c.id)
    .order_by(func.max(events.c.at).desc(), cases.c.id.desc())
)


@dataclass(frozen=True, slots=True)
class CaseInfo:
    tenant: str
    id: str
    customer: str | None
    messages: int
    updated: datetime


class Store:
    """One connection. The ledger makes sure that only one thread uses it at a time."""

    def __init__(self, location: str) -> None:
        self.location = location
        with self._errors():
            if location != ":memory:":
                _create_private(Path(location))
            self._db = sqlite3.connect(location, LOCK_TIMEOUT, isolation_level=None, check_same_thread=False)
        try:
            with self._errors():
                self._prepare()
        except StoreError:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of it is stored, durably, or none of it. No other writer runs meanwhile."""
        try:
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._db.execute("COMMIT")
            except BaseException:
                with suppress(sqlite3.Error):
                    self._db.execute("ROLLBACK")
                raise
        except sqlite3.Error as error:
            raise self._error(error) from error

    def find(self, tenant: str, name: str) -> int | None:
        rows = self._read(_FIND, {"tenant": tenant, "name": name})
        return rows[0][0] if rows else None

    def after(self, case: int, head: int) -> list[Event]:
        rows = self._read(_AFTER, {"case": case, "head": head})
        return [Event(number, kind, at, json.loads(data), key) for number, kind, at, data, key in rows]

    def cases_of(self, tenant: str, customer: str) -> list[tuple[int, str]]:
        return self._read(_OF_CUSTOMER, {"tenant": tenant, "customer": customer})

    def list_cases(self, tenant: str | None) -> list[CaseInfo]:
        rows = self._read(_LIST, {"tenant": tenant})
        return [CaseInfo(row[0], row[1], row[2], row[5], datetime.fromtimestamp(row[4], UTC)) for row in rows]

    def create(self, tenant: str, name: str) -> int:
        self._db.execute(_CREATE, {"tenant": tenant, "name": name})
        return int(self._read(_FIND, {"tenant": tenant, "name": name})[0][0])

    def append(self, case: int, new: list[Event]) -> None:
        for event in new:
            row = {"case_id": case, "number": event.number, "type": event.type, "at": event.at, "key": event.key}
            self._db.execute(_APPEND, {**row, "data": _encode(event.data)})
            if event.type == "customer":
                self._db.execute(_BIND, {"case": case, "customer": event.data["customer"]})

    def _read(self, statement: str, parameters: Mapping[str, Any]) -> list[Any]:
        try:
            return self._db.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._error(error) from error

    def _prepare(self) -> None:
        if self._version() != len(schema.MIGRATIONS):
            self._migrate()
        # SQLite does not wait for the lock that this needs, so two processes that open a new ledger together must.
        deadline = time.monotonic() + LOCK_TIMEOUT
        while True:
            try:
                self._db.execute("PRAGMA journal_mode=WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        self._db.execute("PRAGMA synchronous=FULL")

    def _version(self) -> int:
        if not self._read("SELECT 1 FROM sqlite_master WHERE name = :name", {"name": format_version.name}):
            return 0
        version = int(self._read(_sql(select(format_version.c.version)), {})[0][0])
        if version > len(schema.MIGRATIONS):
            raise StoreError(f"{self.location} has format {version}, newer than this release reads: upgrade casefacts")
        return version

    def _migrate(self) -> None:
        with self.writing():
            version = self._version()  # another process may have got here first
            self._db.execute(_sql(CreateTable(format_version, if_not_exists=True)))
            for step in schema.MIGRATIONS[version:]:
                for statement in step(_DIALECT):
                    self._db.execute(statement)
            self._db.execute(_sql(delete(format_version)))
            self._db.execute(_sql(insert(format_version)), {"version": len(schema.MIGRATIONS)})

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            raise self._error(error) from error

    def _error(self, error: Exception) -> StoreError:
        return StoreError(f"cannot use the ledger {self.location}: {getattr(error, 'strerror', None) or error}")


def _create_private(path: Path) -> None:
    """Make the file for its owner alone before SQLite does; the -wal and -shm files take its mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        # Only a new file is opened: closing any other handle on a live one would drop this process's locks.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        if path.is_file() and path.stat().st_size == 0:
            path.chmod(0o600)
