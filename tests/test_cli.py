"""The command, run as a user runs it."""

import json
import os
import subprocess
import sys

import pytest
from talk import filler, said, user

import casefacts
from casefacts.wire import transcript

MESSAGES = said("Send it to 14 Lake Road.\nOrder: AB-10001", "Noted.", "Sorry, I meant 82 Hill Straße 5.", "Thanks.")
PLAIN = "Customer: Send it to 14 Lake Road.\nOrder: AB-10001\nAgent: Noted.\nCustomer: Sorry, I meant 82 Hill Straße 5.\nAgent: Thanks.\n"


def run(*arguments, stdin=""):
    command = [sys.executable, "-m", "casefacts", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", check=False, env={**os.environ, "COLUMNS": "200"}
    )


def test_the_demo_shows_what_a_window_loses():
    lines = run("demo").stdout.splitlines()
    assert lines[0].startswith("A refund case of 40 turns")
    assert sum("│ lost " in line and "│ kept " in line for line in lines) == 4
    assert any("8 Harbour Rise (replaces 31 Foundry Lane)" in line for line in lines)


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(MESSAGES).encode(),
        json.dumps({"model": "m", "messages": MESSAGES}, indent=2).encode("utf-8-sig"),
        json.dumps({"model": "m", "input": MESSAGES}).encode("utf-16"),
        "\r\n\r\n".join(map(json.dumps, MESSAGES)).encode(),
        PLAIN.encode(),
        ("Chat export, 2 March\n\n" + PLAIN).replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("Customer:", "\nUSER :").replace("Agent:", "**assistant:**").encode(),
        PLAIN.replace("Customer:", "[10:02] Customer (Sam):").replace("Agent:", "10:03 Agent:").encode("utf-16"),
    ],
)
def test_a_transcript_as_people_save_it(data):
    assert transcript.read(data) == MESSAGES


def test_pack_reads_a_file_or_standard_input(tmp_path):
    history = [*MESSAGES, *filler(30), user("So?")]
    (tmp_path / "chat.json").write_text(json.dumps(history))
    assert json.loads(run("pack", tmp_path / "chat.json", "--budget", 300, "--json").stdout) == casefacts.compact(
        history, 300
    )
    piped = run("pack", "-", stdin=PLAIN + "Customer: \x1b[2JBye")
    assert piped.stdout.endswith("[user]\n\\u001b[2JBye\n")
    assert "of 16000 tokens" in piped.stderr


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"", "it is empty"),
        (b"Eggs, flour, milk.", "it is no transcript"),
        (b"Sam: Hi\nAlex: Hello\nSam: Bye", "line 1 has the unknown speaker 'Sam'"),
        (b'[{"role": "user",\n"content": }]', "line 2, column 12 is not valid JSON"),
        (b'{"messages": []}\n{"messages": []}', "it holds 2 conversations"),
        (b'[{"role": "user", "content": "Hi"}, {"role": "robot"}]', "message 2 has the unknown role 'robot'"),
        (b'{"input": "Hi", "previous_response_id": "r"}', "history is on the provider's side"),
        ("Agent: Hi\nCustomer: café".encode("cp1252"), "line 2 is not UTF-8"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_cause(tmp_path, data, error):
    if data is not None:
        (tmp_path / "chat").write_bytes(data)
    result = run("pack", tmp_path / "chat")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert result.stderr.startswith(f"casefacts: {tmp_path / 'chat'}: ")
    assert error in result.stderr


def test_cases_and_show(tmp_path):
    db = tmp_path / "cases.db"
    assert "there is no ledger" in run("cases", db).stderr
    assert not db.exists()
    with casefacts.open(db) as ledger:
        ledger.case("ticket-1", tenant="acme", customer="cus_7").add(
            *said("It's 14 Lake Road.", "OK.", "I meant 82 Hill Street.")
        )
        state = ledger.case("ticket-1", tenant="acme").state().to_dict()
    assert run("cases", db).stdout.splitlines()[1].split()[:4] == ["ticket-1", "acme", "cus_7", "3"]
    assert run("show", db, "ticket-1", "--tenant", "acme").stdout.splitlines()[1:] == [
        "2     fact  superseded  customer  -      address: 14 Lake Road",
        "4     fact  current     customer  -      address: 82 Hill Street",
    ]
    assert json.loads(run("show", db, "ticket-1", "--tenant", "acme", "--json").stdout) == state
    assert "has no case 'ticket-1' in tenant 'default'" in run("show", db, "ticket-1").stderr
