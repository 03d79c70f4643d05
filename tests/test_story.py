"""The damaged-monitor example, run as its two processes."""

import subprocess
import sys
from pathlib import Path

import pytest

import casefacts

EXAMPLE = Path(__file__).parent.parent / "examples" / "damaged_monitor.py"
APPROVAL = "approved by Dana Okafor, 2026-03-09 14:20 UTC"


def run(*arguments):
    return subprocess.run([sys.executable, EXAMPLE, *arguments], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("story") / "cases.db"


@pytest.fixture(scope="module")
def output(path):
    return run("day1", path) + run("day2", path)


def scene(output, title):
    [found] = [part.partition("\n")[2].strip() for part in output.split("=== ") if title in part.partition("\n")[0]]
    return found


def test_the_brief_stands_on_its_own(output):
    brief = scene(output, "the brief")
    assert "approved: replace the monitor without its original packaging (allows ship_replacement" in brief
    for text in (APPROVAL, "EXC-2291", "returns-v7", "cus_ines", "MN-48213", "by Friday", "queued at the Leeds depot"):
        assert text in brief


def test_the_next_day_has_the_approval_and_does_not_reopen_the_policy(output):
    packet = scene(output, "arrival is asked about")
    assert APPROVAL in packet
    assert "by Friday" in packet
    assert "When will my replacement arrive?" in packet
    assert "photos" not in packet


def test_with_dispatch_down_the_old_status_is_never_given(output):
    for title in ("dispatch is down", "has reversed"):
        assert "replacement dispatch: cannot confirm (the lookup at dispatch failed" in scene(output, title)
        assert "Leeds" not in scene(output, title)
    assert "March 12 is found nowhere in the case" in scene(output, "makes up a date")


def test_the_packet_explains_the_approval_and_its_reversal(output):
    packet = scene(output, "has reversed")
    last_word = [line for line in packet.splitlines() if "without its original packaging" in line][-1]
    assert "approval revoked: replace the monitor" in last_word
    assert f"{APPROVAL}; revoked by Marek Lind, 2026-03-10 11:30 UTC: a damage claim needs photos first" in last_word
    assert "once photos of it have been reviewed" in packet


def test_it_may_ship_only_between_the_approval_and_the_reversal(output):
    assert "needs an approval" in scene(output, "Before the exception")
    assert scene(output, "With the exception") == "Allowed."
    assert "was revoked: a damage claim needs photos first" in scene(output, "After the reversal")


def test_the_ledger_keeps_both_decisions(output, path):
    with casefacts.open(path) as ledger:
        [exception] = ledger.case("ticket-7731").state().find(type="approval")
    steps = [(step.status, step.author) for step in exception.history]
    assert steps == [("approved", "Dana Okafor"), ("revoked", "Marek Lind")]


def test_with_no_arguments_it_plays_both_days(output):
    assert run() == output
