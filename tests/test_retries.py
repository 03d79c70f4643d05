"""What may let an action run twice, slip past a hold, or be blocked for no reason."""

import pytest
from talk import case_of, tool, user

import casefacts

CALL = {"order_id": "SO-1042", "amount": "249.50"}


def paid():
    return case_of(user("Order SO-1042 is cracked. I paid $249.50."))


def approved(amount="249.50"):
    case = paid()
    case.commit("Refund", by="Dana", action="refund", arguments={"amount": amount}, issue="SO-1042")
    return case


def test_a_blocked_call_does_not_release_the_running_one():
    case = approved()
    assert case.check("refund", CALL, reserve=True)
    case.add(*tool("refund", CALL, str(case.check("refund", CALL, reserve=True))))
    assert not case.check("refund", CALL, reserve=True)


@pytest.mark.parametrize(
    "result",
    [
        "Refund processed successfully for declined transaction",
        "Refund of $249.50 issued for the failed payment.",
        "Refunded $249.50 (billing error)",
        {"error_code": "00", "status": "approved"},
        "Error: Connection aborted. RemoteDisconnected('Remote end closed connection without response')",
        "Error: ECONNRESET",
        "Error: socket hang up",
        {"error": "502 Bad Gateway"},
        {"status": "pending"},
    ],
)
@pytest.mark.parametrize("reserve", [True, False])
def test_only_a_sure_failure_allows_a_retry(result, reserve):
    case = approved()
    assert case.check("refund", CALL, reserve=reserve)
    case.add(*tool("refund", CALL, result))
    assert not case.check("refund", CALL, reserve=reserve)


def test_an_approval_is_not_spent_twice_while_its_action_is_pending():
    case = approved()
    case.add(*tool("refund", CALL, {"status": "pending"}))
    assert not case.check("refund", {**CALL, "reason": "retry"})


@pytest.mark.parametrize("name", ["lookup_and_refund", "verify_and_transfer", "search_and_book"])
def test_a_hold_stops_a_tool_that_reads_and_then_acts(name):
    case = paid()
    case.place_hold("fraud")
    assert not case.check(name, CALL)
    assert case.check("get_order", {"order_id": "SO-1042"})


def test_a_hold_covers_what_may_belong_to_its_issue():
    case = paid()
    case.place_hold("dispute", action="refund", issue="SO-1042")
    for order, invoice in (("SO-1042", "INV-7731"), ("SO-2000", "INV-9000")):
        case.add(*tool("get_order", {"order_id": order}, {"order_id": order, "invoice_id": invoice}))
    assert not case.check("refund", {"invoice_id": "INV-7731"})
    assert not case.check("refund", {"order_id": 1042})
    assert case.check("refund", {"invoice_id": "INV-9000"})
    assert case.check("refund", {"order_id": "SO-2000"})


def test_an_approval_is_for_its_own_order_and_currency():
    assert not approved("$249.50").check("refund", {**CALL, "currency": "EUR"})
    assert approved("$249.50").check("refund", {**CALL, "currency": "USD"})
    case = casefacts.open(":memory:", profile=casefacts.Profile(tools={"refund": {"needs_approval": True}})).case("a")
    case.commit("Refund", by="Dana", action="refund", issue="SO-1042")
    assert not case.check("refund", {"order_id": "SO-2000", "related_order": "SO-1042"})


def test_a_balance_that_has_moved_blocks_no_refund():
    case = paid()
    for balance in ("249.50", "0.00"):
        case.set_fact("balance", balance, source="core")
    assert case.check("refund", CALL)
    assert case.check_reply("We refunded $249.50.")
    assert not case.check_reply("Your balance is $249.50.")


def test_what_was_undone_may_be_done_again():
    case, card = case_of(user("Freeze card CD-4410.")), {"card_id": "CD-4410"}
    case.add(*tool("freeze_card", card, {"ok": True}))
    assert not case.check("freeze_card", card)
    case.add(*tool("unfreeze_card", card, {"ok": True}))
    assert case.check("freeze_card", card)


@pytest.mark.parametrize("draft", ["Refunded €249.50.", "The rate is 249.50%."])
def test_a_figure_keeps_its_sign(draft):
    assert not paid().check_reply(draft)


def test_an_error_may_not_carry_another_customers_data():
    profile = casefacts.Profile(tools={"get_order": {"owner": "customer_id"}})
    case = casefacts.open(":memory:", profile=profile).case("a", customer="cus_7")
    with pytest.raises(casefacts.ScopeError):
        case.add(user("Hi"), *tool("get_order", {}, {"error": "partial", "data": {"customer_id": "cus_8"}}))
