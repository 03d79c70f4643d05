"""`check` before a tool runs, and `check_reply` before an answer goes out."""

import subprocess
import sys
from decimal import Decimal

import pytest
from clock import Clock
from talk import DIALECTS, agent, said, tool, user

import casefacts
from casefacts import InputError

ORDER = {"order_id": "SO-10442", "total": "249.50", "status": "delivered", "payment_id": "pay_77120"}
REFUND = {"order_id": "SO-10442", "amount": "249.50"}


def lookup(order=ORDER):
    return tool("get_order", {"order_id": order["order_id"]}, order)


def start(location=":memory:", clock=None, **profile):
    ledger = casefacts.open(location, profile=casefacts.Profile(**profile), clock=clock or Clock(step=1))
    case = ledger.case("c", customer="cus_1")
    case.add(*said("I would like a refund for order SO-10442.", lookup()))
    return case


def codes(verdict):
    """Each reason's code, with a question mark if it only warns."""
    return [reason.code + "?" * (not reason.blocks) for reason in verdict.reasons]


def test_an_ordinary_call_is_allowed():
    verdict = start().check("refund", REFUND)
    assert (bool(verdict), verdict.reasons, str(verdict)) == (True, (), "Allowed.")


@pytest.mark.parametrize("amount", ["249.5", 249.5, Decimal("249.50"), "$249.50", 24950])
def test_an_amount_may_be_spelled_in_any_way(amount):
    assert codes(start().check("refund", {**REFUND, "amount": amount})) == []


@pytest.mark.parametrize("arguments", ["[1]", "{", 7])
def test_arguments_must_be_a_mapping(arguments):
    with pytest.raises(InputError, match="arguments must be a mapping"):
        start().check("refund", arguments)


def test_a_declared_hold_blocks_until_it_is_lifted():
    case = start()
    hold = case.place_hold("fraud review", action="refund", issue="SO-10442", by="risk")
    verdict = case.check("refund", REFUND)
    assert str(verdict) == 'Error: not allowed.\n- A hold is active: "fraud review"'
    assert verdict.reasons[0].evidence.id == hold.id
    assert case.check("send_label", {"order_id": "SO-10442"})
    assert case.check("refund", {"order_id": "SO-20999"})
    case.lift_hold(hold)
    assert codes(case.check("refund", REFUND)) == []
    assert verdict.reasons[0].evidence.status == "active"


def test_a_hold_on_everything_leaves_lookups_alone():
    case = start()
    case.place_hold("legal review")
    assert codes(case.check("send_label", {"order_id": "SO-10442"})) == ["hold"]
    assert codes(case.check("get_order", {"order_id": "SO-10442"})) == []


def test_a_hold_read_from_the_customers_words_only_warns():
    case = start()
    case.add(agent("I found it."), user("Do not refund anything until I confirm."))
    verdict = case.check("refund", REFUND)
    assert verdict
    assert codes(verdict) == ["hold?"]
    assert verdict.warnings == verdict.reasons


def test_an_approval_is_needed_then_given_then_revoked():
    case = start(tools={"refund": {"needs_approval": True}})
    assert codes(case.check("refund", REFUND)) == ["no_approval"]
    offer = case.commit("refund in full", by="bot", status="proposed", action="refund", issue="SO-10442")
    assert codes(case.check("refund", REFUND)) == ["no_approval"]
    case.approve(offer, by="Dana")
    assert codes(case.check("refund", REFUND)) == []
    case.revoke(offer, by="Marek", reason="outside the window")
    [reason] = case.check("refund", REFUND).reasons
    assert (reason.code, reason.message) == ("revoked", '"refund in full" was revoked: outside the window')


def test_an_approval_covers_only_its_own_issue_and_arguments():
    case = start(tools={"refund": {"needs_approval": True}})
    case.add(*lookup({"order_id": "SO-20999", "total": "100.00"}))
    case.commit("partial refund", by="Dana", action="refund", arguments={"amount": "100.00"}, issue="SO-10442")
    assert "only for amount=100.00" in str(case.check("refund", REFUND))
    assert case.check("refund", {**REFUND, "amount": 100})
    assert codes(case.check("refund", {"order_id": "SO-20999", "amount": 100})) == ["no_approval"]


def test_an_approval_is_spent_by_its_action():
    case = start(tools={"refund": {"needs_approval": True}})
    case.commit("refund in full", by="Dana", action="refund", issue="SO-10442")
    case.add(*tool("refund", REFUND, {"status": "succeeded"}))
    assert [record.status for record in case.state().find("commitment")] == ["fulfilled"]
    assert codes(case.check("refund", REFUND)) == ["no_approval", "already_done"]


def test_a_profile_maps_an_approval_and_its_reversal():
    review = {
        "issue": "order_id",
        "approves": {"action": "refund", "when": {"decision": "yes"}, "by": "reviewer"},
        "revokes": {"action": "refund", "when": {"decision": "withdrawn"}},
    }
    case = start(tools={"refund": {"needs_approval": True}, "get_review": review})
    case.add(*tool("get_review", {"order_id": "SO-10442"}, {"decision": "yes", "reviewer": "Dana"}))
    assert codes(case.check("refund", REFUND)) == []
    case.add(*tool("get_review", {"order_id": "SO-10442"}, {"decision": "withdrawn"}))
    assert codes(case.check("refund", REFUND)) == ["revoked"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_second_refund_is_blocked(dialect):
    case = casefacts.open(":memory:").case("c")
    call, result = tool("refund", REFUND, {"status": "succeeded"}, dialect)
    case.add(user("Please refund $249.50 on order SO-10442."), call)
    assert codes(case.check("refund", REFUND)) == []  # the call that is being checked is no repeat of itself
    case.add(result)
    assert codes(case.check("refund", REFUND)) == ["already_done"]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [({}, ["already_done?"]), ({"once_per": ["order_id"]}, ["already_done"]), ({"repeatable": True}, [])],
)
def test_whether_another_amount_is_a_repeat_is_a_guess_unless_the_profile_says(rules, expected):
    case = start(tools={"refund": rules})
    case.add(*tool("refund", REFUND, {"status": "succeeded"}), agent("Done."), user("And the $12.00 postage?"))
    assert codes(case.check("refund", {**REFUND, "amount": "12.00"})) == expected


def test_a_refund_made_in_another_of_the_customers_cases_counts():
    ledger = casefacts.open(":memory:")
    asks = user("Please refund $249.50 on order SO-10442.")
    ledger.case("first", customer="cus_1").add(asks, *tool("refund", REFUND, {"status": "succeeded"}))
    for customer, expected in (("cus_1", ["already_done"]), ("cus_2", [])):
        case = ledger.case(f"of {customer}", customer=customer)
        case.add(asks)
        assert codes(case.check("refund", REFUND)) == expected


@pytest.mark.parametrize(
    ("result", "expected"), [({"error": "card declined"}, []), ("Error: the request timed out", ["outcome_unknown"])]
)
@pytest.mark.parametrize("reserve", [False, True])
def test_a_failed_action_may_be_retried_but_not_one_that_timed_out(result, expected, reserve):
    case = start()
    assert case.check("refund", REFUND, reserve=reserve)
    case.add(*tool("refund", REFUND, result))
    assert codes(case.check("refund", REFUND, reserve=reserve)) == expected


@pytest.mark.parametrize(("ending", "expected"), [("failed", []), ("done", ["already_done"])])
def test_the_application_says_how_a_reserved_action_ended(ending, expected):
    case = start()
    reservation = case.check("refund", REFUND, reserve=True).reservation
    assert codes(case.check("refund", REFUND)) == ["outcome_unknown"]
    case.close(reservation, ending)
    assert codes(case.check("refund", REFUND)) == expected


@pytest.mark.parametrize(("ending", "expected"), [("failed", []), ("done", ["already_done"])])
@pytest.mark.parametrize("closed", ["reservation", "call"])
def test_the_application_says_how_a_timeout_ended(tmp_path, closed, ending, expected):
    case = start(tmp_path / "cases.db")
    case.check("refund", REFUND, reserve=closed == "reservation")
    case.add(*tool("refund", REFUND, "Error: the request timed out"))
    [record] = case.state().find(type=closed)
    case.close(record, ending, reason="asked the bank")
    with casefacts.open(tmp_path / "cases.db") as reopened:
        assert codes(reopened.case("c").check("refund", REFUND)) == expected
    with pytest.raises(casefacts.TransitionError):
        case.close(record, "failed")


def test_a_blocked_action_is_not_reserved():
    case = start()
    case.place_hold("fraud review")
    assert case.check("refund", REFUND, reserve=True).reservation is None
    assert case.state().find(type="reservation") == []


WORKER = """
import sys, casefacts
case = casefacts.open(sys.argv[1]).case("c")
case.state()
print("ready", flush=True)
sys.stdin.read()
verdict = case.check("refund", {"order_id": "SO-10442", "amount": "249.50"}, reserve=True)
print("reserved" if verdict else verdict.reasons[0].code)
"""


def test_of_two_processes_only_one_reserves_the_refund(tmp_path):
    case = start(tmp_path / "cases.db")
    command, pipes = [sys.executable, "-c", WORKER, tmp_path / "cases.db"], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipes, stdout=pipes, text=True) as one,
        subprocess.Popen(command, stdin=pipes, stdout=pipes, text=True) as other,
    ):
        assert [one.stdout.readline(), other.stdout.readline()] == ["ready\n"] * 2
        one.stdin.close()
        other.stdin.close()
        assert sorted([one.stdout.read(), other.stdout.read()]) == ["outcome_unknown\n", "reserved\n"]
    assert len(case.state().find(type="reservation")) == 1


def test_a_field_past_its_maximum_age_must_be_read_again():
    clock = Clock()
    tools = {"get_order": {"facts": {"status": "status"}}, "refund": {"recheck": ["status"]}}
    case = start(clock=clock, max_age={"status": "15m"}, tools=tools)
    assert codes(case.check("refund", REFUND)) == []
    clock.now += 16 * 60
    assert "status was last read 2026-03-09 14:00 UTC: look it up again." in str(case.check("refund", REFUND))
    case.add(*tool("get_order", {"order_id": "SO-10442"}, {"error": "unavailable"}))
    assert "status cannot be confirmed" in str(case.check("refund", REFUND))
    case.add(*lookup())
    assert codes(case.check("refund", REFUND)) == []


def test_with_no_maximum_age_a_field_must_be_read_in_this_turn():
    case = start(tools={"refund": {"recheck": ["balance"]}})
    assert "balance has not been looked up" in str(case.check("refund", REFUND))
    case.set_fact("balance", "249.50")
    assert codes(case.check("refund", REFUND)) == []
    case.add(agent("Shall I go ahead?"), user("Yes."))
    assert codes(case.check("refund", REFUND)) == ["stale"]


def test_a_value_that_the_application_corrected_blocks_and_one_that_the_customer_did_warns():
    case = start()
    case.set_fact("refund amount", "249.50", issue="SO-10442")
    case.correct_fact("refund amount", "229.50", issue="SO-10442")
    assert str(case.check("refund", REFUND)) == "Error: not allowed.\n- amount=249.50 was replaced by 229.50."
    case.add(agent("Where to?"), *said("Send it to 12 Cedar Road.", "Noted.", "Sorry, I meant 98 Albion Street."))
    assert codes(case.check("send_label", {"address": "12 Cedar Road"})) == ["superseded?"]


@pytest.mark.parametrize(("exact", "expected"), [(False, ["not_in_case?"]), (True, ["not_in_case"])])
def test_an_amount_or_id_from_nowhere(exact, expected):
    case = start(tools={"refund": {"exact": exact}})
    case.add(agent("I will refund $250 on order SO-10424."))  # the agent's own words vouch for nothing
    rounded = case.check("refund", {**REFUND, "amount": 250})
    assert "amount=250 is found nowhere in the case; the nearest is 249.50." in str(rounded)
    assert codes(rounded) == codes(case.check("refund", {**REFUND, "order_id": "SO-10424"})) == expected


def test_an_id_from_another_order_warns():
    case = start()
    case.add(*lookup({"order_id": "SO-20999", "payment_id": "pay_31007"}))
    assert codes(case.check("refund", {**REFUND, "payment_id": "pay_31007"})) == ["other_issue?"]


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("I will refund $249.50 on order SO-10442.", []),
        ("I will refund $250.", ["rounded"]),
        ("I will refund $80.25.", ["not_in_case"]),
        ("Your order is SO-10424.", ["not_in_case"]),
        ("That is $249.50 and $12.00 postage, so $261.50.", []),
        ("It comes on March 14.", []),
        ("It comes on March 19.", ["not_in_case"]),
        ("It goes to 12 Cedar Road.", ["superseded"]),
        ("It goes to 98 Albion Street, not 12 Cedar Road.", []),
        ("Thank you for waiting.", []),
    ],
)
def test_a_draft_reply(draft, expected):
    case = start()
    case.add(agent("Where to?"), *said("Send it to 12 Cedar Road.", "Noted.", "Sorry, I meant 98 Albion Street."))
    case.set_fact("postage", "12.00")
    case.set_fact("arrival", "2026-03-14")
    verdict = case.check_reply(draft)
    assert (codes(verdict), bool(verdict)) == (expected, not expected)


def test_a_rounded_amount_is_told_the_exact_one():
    assert start().check_reply("That makes $250.").reasons[0].message == "$250 is not exact: the case has 249.50."


@pytest.mark.parametrize(
    ("old", "new", "draft", "good"),
    [
        ("229.50", "199.00", "You will get $229.50.", "You will get $199.00."),
        ("2026-03-14", "2026-03-18", "It comes on March 14.", "It comes on March 18, not March 14."),
        ("TRK-550012", "TRK-990047", "The tracking number is TRK-550012.", "The tracking number is TRK-990047."),
    ],
)
def test_a_draft_may_not_give_a_reading_that_has_failed_or_changed_since(old, new, draft, good):
    case = start()
    case.set_fact("detail", old, source="billing")
    assert codes(case.check_reply(draft)) == []
    case.cannot_confirm("detail", source="billing")
    assert codes(case.check_reply(draft)) == ["stale"]
    case.set_fact("detail", new, source="billing")
    assert codes(case.check_reply(draft)) == ["superseded"]
    assert codes(case.check_reply(good)) == []
    case.set_fact("detail", old, source="billing")
    assert codes(case.check_reply(draft)) == []


def test_a_second_timeout_is_as_unknown_as_the_first():
    case = start()
    reservation = case.check("refund", REFUND, reserve=True).reservation
    case.add(*tool("refund", REFUND, "Error: the request timed out"))
    case.close(reservation, "failed")
    case.add(*tool("refund", REFUND, "Error: the request timed out"))
    assert codes(case.check("refund", REFUND)) == ["outcome_unknown"]


def test_one_approval_cannot_be_reserved_for_two_orders():
    case = start(tools={"refund": {"needs_approval": True}})
    case.add(*lookup({"order_id": "SO-20999", "total": "5.00"}))
    case.commit("one refund", by="Dana", action="refund")
    assert case.check("refund", REFUND, reserve=True)
    assert codes(case.check("refund", {"order_id": "SO-20999", "amount": "5.00"}, reserve=True)) == ["no_approval"]


def test_a_replaced_count_concerns_only_its_own_argument():
    case = start()
    case.set_fact("attempts", 1)
    case.set_fact("attempts", 2)
    assert codes(case.check("ship", {"quantity": 1})) == []
    assert codes(case.check("ship", {"attempts": 1})) == ["superseded?"]


def test_an_earlier_reading_is_caught_in_any_spelling_and_after_a_failed_lookup():
    case = start()
    case.set_fact("due", "249.50")
    case.correct_fact("due", "229.50")
    assert codes(case.check("refund", {"amount": 249.5})) == ["superseded"]
    case.cannot_confirm("due")
    assert codes(case.check("refund", {"amount": "229.50"})) == ["stale"]
