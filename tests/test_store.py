import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from talk import agent, filler, long_case, said, user

import casefacts
from casefacts.store import schema


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "cases.db"


def test_the_ledger_is_created_for_its_owner_alone(path):
    with casefacts.open(path) as ledger:
        ledger.case("a").add(user("Hi"))
        modes = {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    assert modes == {"cases.db": 0o600, "cases.db-wal": 0o600, "cases.db-shm": 0o600}


def test_an_acknowledged_write_survives_a_kill(path):
    script = f"""
import casefacts, os
casefacts.open({str(path)!r}).case("a").add({user("Don't ship it yet.")!r})
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    with casefacts.open(path) as ledger:
        assert ledger.case("a").state().find("constraint", "active")


@pytest.mark.parametrize("dialect", ["chat", "anthropic", "responses"])
def test_a_reopened_case_is_the_same_case(path, dialect):
    messages, _ = long_case(3, dialect)
    steady = casefacts.open(":memory:", clock=lambda: 0).case("a")
    steady.add(*messages)
    for message in messages:
        with casefacts.open(path, clock=lambda: 0) as ledger:
            ledger.case("a").add(message)
    with casefacts.open(path) as ledger:
        assert ledger.case("a").state().to_dict() == steady.state().to_dict()
        assert ledger.case("a").packet(900).messages == steady.packet(900).messages


def test_stored_records_are_replayed_not_extracted_again(path, monkeypatch):
    with casefacts.open(path) as ledger:
        ledger.case("a").add(user("Don't ship it yet."))
    monkeypatch.setattr("casefacts.extract.extractor.from_customer", lambda scene: None)
    with casefacts.open(path) as ledger:
        assert ledger.case("a").state().find("constraint", "active")


def test_a_retry_adds_nothing():
    case = casefacts.open(":memory:").case("a")
    at = datetime(2026, 3, 2, 9, tzinfo=UTC)
    for _ in range(2):
        assert case.add(*said("Don't ship it yet.", "OK."), id="evt-1", at=at, author="Sam") == [1, 2]
    assert case.add(user("Yes"), user("Yes")) == [3, 4]  # the same words are not the same message
    with pytest.raises(casefacts.InputError, match="reuses the id 'evt-1'"):
        case.add(user("Something else."), id="evt-1")
    (hold,) = case.state().to_dict()["records"]
    assert (hold["at"], hold["author"]) == ("2026-03-02T09:00:00+00:00", "Sam")


def test_scope_is_the_tenant_and_the_id():
    ledger = casefacts.open(":memory:")
    ledger.case("a", tenant="acme", customer="cus_1").add(user("Hi, order AB-10001"))
    assert not ledger.case("a", tenant="other").state().records
    assert not ledger.case("a").state().records
    with pytest.raises(casefacts.ScopeError, match="another customer"):
        ledger.case("a", tenant="acme", customer="cus_2")
    assert [(case.tenant, case.id, case.customer, case.messages) for case in ledger.cases()] == [
        ("acme", "a", "cus_1", 1)
    ]


def test_two_ledgers_and_many_threads_share_a_case(path):
    with casefacts.open(path) as one, casefacts.open(path) as other, ThreadPoolExecutor(4) as pool:

        def write(number):
            case = (one, other)[number % 2].case("a")
            handles = case.add(user(f"Question {number}?"), agent("Answer."))
            case.packet(400)
            return handles

        handles = [handle for pair in pool.map(write, range(60)) for handle in pair]
        assert len(set(handles)) == one.cases()[0].messages == 120
        assert one.case("a").packet(400).messages == other.case("a").packet(400).messages


def test_awkward_text_is_stored_whole(path):
    message = user(
        "nul \x00, lone \ud83d, escape \x1b[2J; '); DROP TABLE casefacts_events; -- Don't ship. It's late. Yes."
    )
    with casefacts.open(path) as ledger:
        ledger.case("a'; --").add(message, agent("OK."), *filler(30), user("So?"))
    with casefacts.open(path) as ledger:
        assert ledger.case("a'; --").recall(1).message == message
        assert ledger.case("a'; --").packet(400).messages[0]["content"].replace("\n", "").isprintable()


def test_an_older_ledger_is_migrated_and_a_newer_one_refused(path, monkeypatch):
    with casefacts.open(path) as ledger:
        ledger.case("a").add(user("Hi"))
    with monkeypatch.context() as later_release:
        later_release.setattr(
            schema, "MIGRATIONS", [*schema.MIGRATIONS, lambda _: iter(["CREATE TABLE added (n INTEGER)"])]
        )
        with casefacts.open(path) as ledger:
            assert ledger.case("a").packet().messages == [user("Hi")]
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM added").fetchone() == (0,)
    with pytest.raises(casefacts.StoreError, match=r"has format \d+, .* upgrade casefacts"):
        casefacts.open(path)


def test_a_file_that_is_no_ledger_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 100)
    with pytest.raises(casefacts.StoreError, match=r"notes\.txt: file is not a database"):
        casefacts.open(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "Not a database. " * 100
