"""Words that look like a release, a correction or a success and are none; secrets in odd places."""

import pytest
from providers import flatten, tokens
from talk import agent, case_of, filler, packed, said, standing, tool, user

import casefacts
from casefacts.wire import transcript

HOLD = "Don't ship order SO-1042 yet."


@pytest.mark.parametrize(
    ("hold", "words"),
    [
        (HOLD, "Go ahead and ship the other one."),
        (HOLD, "You can ship the rest."),
        (HOLD, "You can ship it now. Actually no, wait."),
        (HOLD, "Go ahead and ship it, no, hang on."),
        (HOLD, "My neighbour tells me to go ahead, but then he would."),
        (HOLD, "Tomorrow you can ship it."),
        (HOLD, "You can ship it on 4 March."),
        ("Don't refund or cancel anything yet.", "You can cancel it now."),
    ],
)
def test_a_partial_release_keeps_the_hold_and_the_words(hold, words):
    messages = said(hold, "Understood.", words, "Noted.")
    assert "constraint/lifted" not in standing(messages, hold[:-1])
    assert hold[:-1] in packed(messages)


def test_a_hold_in_doubt_survives_repeated_compaction():
    messages = [*said(HOLD, "OK."), *filler(25), user("Go ahead and ship the other one.")]
    for _ in range(5):
        messages = [*casefacts.compact(messages, 450), agent("OK."), *filler(25), user("Where are we?")]
    assert HOLD[:-1] in casefacts.compact(messages, 450)[0]["content"]


@pytest.mark.parametrize(
    ("first", "old", "second"),
    [
        ("My billing address is 14 Lake Road.", "14 Lake Road", "Actually, the shipping address is 82 Hill Street."),
        ("Deliver on March 3.", "March 3", "Sorry for the delay, I was away until March 1."),
        ("My email is ana@example.com.", "ana@example.com", "Sorry, my husband's email is bo@example.com."),
    ],
)
def test_a_second_thing_replaces_nothing(first, old, second):
    assert "fact/superseded" not in standing(said(first, "OK.", second), old)


def test_a_correction_can_be_taken_back():
    lines = "My address is 14 Lake Road.", "OK.", "Sorry, I meant 82 Hill Street.", "OK."
    assert standing(said(*lines, "No wait, 14 Lake Road was right."), "82 Hill Street") == {"fact/superseded"}


def test_a_late_correction_survives_repeated_compaction():
    messages = [*said("Refund $249.50 please.", "OK."), *filler(25), user("Sorry, I meant $294.50.")]
    for _ in range(4):
        messages = [*casefacts.compact(messages, 450), agent("OK."), *filler(25), user("Where are we?")]
    assert "Sorry, I meant $294.50" in casefacts.compact(messages, 450)[0]["content"]


@pytest.mark.parametrize(
    ("request_", "name", "arguments", "result"),
    [
        ("Please cancel my order A-1001.", "can_cancel_order", {}, {"eligible": True}),
        ("Please cancel my order A-1001.", "cancel_order", {}, "Refunds are disabled for this account."),
        ("Please cancel my order A-1001.", "cancel_order", {}, "The user doesn't want to proceed with this."),
        ("Please cancel my order A-1001.", "cancel_order", {}, "HTTP 502 upstream closed connection"),
        ("Please refund order A-1001.", "refund_order", {"dry_run": True}, {"amount": 10}),
        ("Please refund $100 on order A-1001.", "refund_order", {"amount": 10}, {"ok": True}),
    ],
)
def test_a_call_that_did_something_else_finishes_no_request(request_, name, arguments, result):
    messages = said(request_, tool(name, {"order_id": "A-1001", **arguments}, result))
    assert standing(messages, request_[:-1]) in ({"task/open"}, {"task/stated"})


def test_done_is_said_only_of_the_order_that_was_cancelled():
    call = tool("cancel_order", {"order_id": "A-1001"}, {"ok": True})
    block = packed(said("Please cancel order A-1001 and order A-1002.", call, "One moment."), 700)
    assert "[done]" not in block
    assert "done: cancel_order(order_id=A-1001)" in block
    assert "cancel order A-1001 and order A-1002" in block


@pytest.mark.parametrize(
    ("lines", "secret"),
    [
        (["Password:\nHunter2024x"], "Hunter2024x"),
        (["Hunter2024x is my password"], "Hunter2024x"),
        (["My password is Hunter2024", "OK.", "Sorry, I meant Hunter2025"], "Hunter2025"),
        (["My PIN is 4821.", "OK.", "Sorry, it's 4812."], "4812"),
        (["I use postgres://bob:Hunter2024x@db.example.com/app and it fails"], "Hunter2024x"),
        (["My password is correct horse battery staple"], "battery"),
        (["pw: Tr0ub4dor&3"], "Tr0ub4dor"),
        (["I log in with bob@example.com / Tr0ub4dor&3 and it fails"], "Tr0ub4dor"),
        (["Card 4111 - 1111 - 1111 - 1111"], "4111"),
        (["My card:\n4111 1111\n1111 1111"], "4111"),
        (["Find bob.", tool("find_user", {}, "name,password,ssn\nbob,Hunter2024x,123456789"), "Found bob"], "Hunter"),
        (["Find bob.", tool("find_user", {}, "name,password,ssn\nbob,Hunter2024x,123456789"), "Found bob"], "12345"),
        (["Find bob.", tool("find_user", {}, "| name | pin |\n|---|---|\n| bob | 90817 |"), "Found bob"], "90817"),
        (["Show it.", tool("get_form", {}, {"fields": [{"name": "password", "value": "Hunter2024x"}]})], "Hunter"),
    ],
)
def test_a_secret_reaches_neither_the_block_nor_a_record(lines, secret):
    messages = said(*lines, "Thank you.")
    assert secret not in packed(messages, 900)
    assert not [record for record in case_of(*messages).state().records if secret in record.value]


@pytest.mark.parametrize("words", ["Ngicela ukukhansela i-oda lami ngoba lifike lonakele. ", "xkq zjv wpf qzx "])
def test_unfamiliar_words_stay_within_the_budget(words):
    for times in range(40, 160, 7):
        assert tokens(casefacts.compact([user(words * times)], 1000)) <= 1000


def test_a_wide_result_keeps_the_field_that_was_asked_for():
    order = {f"step_{n}_token": f"tk{n * 7919:08}x{n * 104729}" for n in range(90)} | {"total_price": "598.94"}
    messages = said("What is the total price of my order?", tool("get_order", {}, order))
    assert "total_price=598.94" in flatten(casefacts.compact(messages, 700))


def test_plain_text_speakers():
    text = "\x1b[32mCustomer:\x1b[0m It crashes.\nSystem: Windows 11\nSarah (Support): I will look.\nCustomer: ok"
    assert transcript.read(text.encode()) == said("It crashes.\nSystem: Windows 11", "I will look.", "ok")


def test_an_id_of_the_profiles_own_kind_corrects_no_other_kind():
    case = casefacts.open(":memory:", profile=casefacts.Profile(ids={"locker": r"LK\d{5}"})).case("one")
    case.add(*said("My order is SO-1042.", "OK.", "Actually it should be in LK20417."))
    assert "superseded" not in {record.status for record in case.state().records}


def test_a_heading_about_passwords_hides_nothing():
    assert "Password resets: 310" in packed(said("Password resets: 310", "OK."), 900)


def test_a_hint_spells_the_amount_as_it_was_written():
    assert "the nearest is 249.50" in str(case_of(user("I paid $249.50.")).check("refund", {"amount": 250}))


def test_the_count_of_trimmed_fields_is_no_fact():
    case = casefacts.open(":memory:", profile=casefacts.Profile(tools={"get_order": {"keep": ["total"]}})).case("one")
    case.add(*said("How much?", tool("get_order", {}, {"total": "10.50", "colour": "red"})))
    assert [record.key for record in case.state().records if record.type == "field"] == ["total"]


def test_a_timed_out_action_is_not_shown_as_failed_until_the_application_says_so():
    case = case_of(*said("Refund SO-1042.", tool("refund", {"order_id": "SO-1042"}, "Error: timed out"), "Hm."))
    assert "timed out, not confirmed, may have taken effect: refund(order_id=SO-1042)" in case.brief()
    case.close(case.check("refund", {"order_id": "SO-1042"}).reasons[0].evidence, "failed")
    assert "may have taken effect" not in case.brief()
    assert case.check("refund", {"order_id": "SO-1042"})


def test_a_reversal_for_one_order_outranks_an_earlier_approval_for_the_case():
    case = case_of(user("Refund SO-1042 or SO-1043."))
    case.commit("One refund", by="Dana", action="refund")
    case.revoke(case.commit("Refund", by="Dana", action="refund", issue="SO-1042"), by="Omar", reason="fraud")
    assert not case.check("refund", {"order_id": "SO-1042"})
    assert case.check("refund", {"order_id": "SO-1043"})


def test_advice_about_passwords_hides_nothing_in_the_next_message():
    messages = said("Any tips?", "A long password is safest.", "You took $312.40 for order SO-1042.", "OK.")
    assert {"$312.40", "SO-1042"} <= {record.value for record in case_of(*messages).state().records}


@pytest.mark.parametrize(
    ("ask", "reply"), [("I need your password.", "sure, here you go Hunter2024x"), ("Password.", "Hunter2024x")]
)
def test_a_password_asked_for_without_a_question_is_hidden(ask, reply):
    assert "Hunter" not in packed(said("Help.", ask, reply, "Thanks."), 900)


def test_two_tools_that_disagree_stand_side_by_side():
    lookups = [
        *tool("get_order", {"order_id": "SO-1042"}, {"delivery_date": "2026-05-04"}),
        *tool("get_shipment", {"order_id": "SO-1042"}, {"delivery_date": "2026-05-11"}),
    ]
    line = "disputed: get_order: delivery_date=2026-05-04 vs get_shipment: delivery_date=2026-05-11"
    assert line in packed(said("When does it come?", lookups, "One moment."))
