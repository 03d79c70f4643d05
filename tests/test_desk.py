"""What the application puts on record, and how it reads in a packet."""

import asyncio
import inspect
from datetime import timedelta
from decimal import Decimal

import pytest
from clock import START, Clock
from providers import check, flatten, text_of
from talk import DIALECTS, agent, filler, said, tool, user

import casefacts
from casefacts import BudgetError, Document, InputError, Scope, ScopeError, TransitionError

ORDER = "SO-10442"
NOW = "2026-03-09 14:00 UTC"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ledger(clock):
    with casefacts.open(":memory:", clock=clock) as opened:
        yield opened


@pytest.fixture
def case(ledger):
    case = ledger.case("c", customer="cus_1")
    case.add(user(f"I am writing about order {ORDER}."))
    return case


def with_profile(clock, **settings):
    case = casefacts.open(":memory:", profile=casefacts.Profile(**settings), clock=clock).case("c", customer="cus_1")
    case.add(user(f"I am writing about order {ORDER}."))
    return case


def prompt(case, budget=2000, **options):
    return flatten(case.packet(budget, **options).messages)


def ask(case, question):
    case.add(agent("I see."), user(question))
    return prompt(case)


def much_later(case, budget=600):
    case.add(agent("I see."), *filler(30), user("Where do things stand?"))
    return prompt(case, budget)


def readings(case, key):
    return [(record.value, record.status) for record in case.state().records if record.key == key]


# Facts


def test_a_declared_fact_outlasts_the_turns_exactly(case):
    case.set_fact("refund due", Decimal("249.50"), issue=ORDER, source="billing")
    assert f"[about {ORDER}]\n- refund due: 249.50 (billing, {NOW})" in much_later(case)


@pytest.mark.parametrize("value", [249.5, True, "", None, "x" * 2001], ids=lambda value: str(value)[:6])
def test_a_value_that_cannot_be_kept_exactly_is_refused(case, value):
    with pytest.raises(InputError, match="value"):
        case.set_fact("total", value)
    assert readings(case, "total") == []


def test_a_correction_keeps_what_it_replaced(case):
    case.set_fact("total", "249.50")
    case.correct_fact("total", "229.50", by="Dana", reason="a coupon was missed")
    assert readings(case, "total") == [("249.50", "superseded"), ("229.50", "current")]
    assert "- total: 229.50 (on record; replaces 249.50: a coupon was missed)" in prompt(case)
    with pytest.raises(InputError, match="no fact 'totl'"):
        case.correct_fact("totl", "1")


@pytest.mark.parametrize(
    ("key", "declared", "words", "theirs"),
    [
        ("delivery address", "12 Cedar Road", "No, the address is 98 Albion Street.", "98 Albion Street"),
        ("total", "249.50", "The total was $199.00.", "$199.00"),
        ("delivery", "delivered", "It never arrived.", "It never arrived."),
    ],
)
def test_a_customer_who_contradicts_a_declared_fact_makes_a_dispute(case, key, declared, words, theirs):
    case.set_fact(key, declared, source="shop")
    ask(case, words)
    assert readings(case, key) == [(declared, "disputed"), (theirs, "disputed")]
    line = f'conflict, unresolved, {key}: shop says "{declared}" ({NOW}); customer says "{theirs}" ({NOW})'
    assert line in much_later(case)


@pytest.mark.parametrize("words", ["Yes, the total was $249.50.", "Is the total $199.00?", "The postage was $4.99."])
def test_agreeing_asking_and_other_subjects_make_no_dispute(case, words):
    case.set_fact("total", "249.50")
    assert "conflict" not in ask(case, words)


def test_a_dispute_can_end_in_the_customers_favor(case):
    case.set_fact("delivery address", "12 Cedar Road", source="shop")
    ask(case, "No, the address is 98 Albion Street.")
    case.resolve("delivery address", source="customer", by="Dana")
    text = much_later(case)
    assert "- delivery address: 98 Albion Street (on record; replaces 12 Cedar Road)" in text
    assert "conflict" not in text


def test_a_failed_lookup_does_not_end_a_dispute(case):
    case.set_fact("delivery", "delivered", source="carrier")
    ask(case, "It never arrived.")
    case.cannot_confirm("delivery", source="carrier")
    assert f'carrier cannot confirm ({NOW}); customer says "It never arrived."' in case.brief()
    case.set_fact("delivery", "delivered", source="carrier")
    assert 'conflict, unresolved, delivery: carrier says "delivered"' in case.brief()


def test_a_newer_reading_from_the_same_source_is_an_update(case, clock):
    case.set_fact("delivery", "in transit", source="carrier")
    clock.now += 600
    case.set_fact("delivery", "delivered", source="carrier")
    case.set_fact("delivery", "out for delivery", source="carrier", at=START + timedelta(minutes=5))  # it came late
    assert [status for _, status in readings(case, "delivery")] == ["superseded", "current", "superseded"]
    assert "- delivery: delivered (carrier, 2026-03-09 14:10 UTC)\n" in prompt(case)


def test_three_sources_stand_side_by_side_until_resolved(case):
    case.set_fact("delivery", "delivered", issue=ORDER, source="carrier", at=START - timedelta(hours=2))
    case.set_fact("delivery", "awaiting pickup", issue=ORDER, source="warehouse")
    ask(case, "Nothing has arrived.")
    sides = f'carrier says "delivered" (2026-03-09 12:00 UTC); warehouse says "awaiting pickup" ({NOW}); customer says'
    assert f'conflict, unresolved, delivery: {sides} "Nothing has arrived."' in much_later(case)
    with pytest.raises(InputError, match="it has readings from carrier, warehouse, customer"):
        case.resolve("delivery", issue=ORDER, source="courier")
    case.resolve("delivery", issue=ORDER, source="warehouse", reason="wrong parcel scanned")
    assert "delivery: awaiting pickup (on record; replaces delivered: wrong parcel scanned)" in case.brief()
    assert case.state().find(status="disputed") == []


def test_sources_that_come_to_agree_and_separate_issues_are_no_conflict(case):
    case.set_fact("total", "$249.50", issue=ORDER, source="shop")
    case.set_fact("total", "200", issue=ORDER, source="bank")
    case.set_fact("total", "249.5", issue=ORDER, source="bank")
    case.set_fact("total", "18.00", issue="SO-20999", source="ledger")
    assert "conflict" not in prompt(case)


# Freshness and policy


def test_a_fact_past_its_maximum_age_is_marked(clock):
    case = with_profile(clock, max_age={"stock": "15m"})
    case.set_fact("stock", "4 left", source="warehouse")
    assert "stale" not in prompt(case)
    clock.now += 16 * 60
    assert f"stock: 4 left (stale: warehouse, {NOW}; look it up again before relying on it)" in ask(case, "And now?")


@pytest.mark.parametrize("source", ["dispatch", None])
def test_a_failed_lookup_takes_the_old_value_out_of_the_prompt(case, source):
    case.set_fact("dispatch status", "on the van", source="dispatch")
    assert "on the van" in prompt(case)
    case.cannot_confirm("dispatch status", source=source)
    text = ask(case, "Where is it?")
    assert f"dispatch status: cannot confirm (the lookup at dispatch failed, {NOW})" in text
    assert "on the van" not in text + case.brief()
    case.set_fact("dispatch status", "delivered", source="dispatch")
    assert f"- dispatch status: delivered (dispatch, {NOW})" in case.brief()


def test_a_mapped_lookup_that_fails_cannot_confirm_either(clock):
    case = with_profile(clock, tools={"get_shipment": {"facts": {"shipping": "state"}, "source": "carrier"}})
    case.add(*tool("get_shipment", {"order_id": ORDER}, {"state": "on the van"}))
    case.add(*tool("get_shipment", {"order_id": ORDER}, {"error": "service unavailable"}))
    text = much_later(case)
    assert "shipping: cannot confirm (the lookup at carrier failed" in text
    assert "on the van" not in text


def test_a_decision_keeps_the_policy_that_it_was_made_under(tmp_path):
    for policy in ("v7", "v8"):
        with casefacts.open(tmp_path / "cases.db", profile=casefacts.Profile(policy=policy)) as ledger:
            if policy == "v7":
                ledger.case("c").commit("waive the fee", by="Dana")
            brief = ledger.case("c").brief()
    assert "policy in force: v8" in brief
    assert "under policy v7, now v8" in brief


# Holds, tasks and commitments


def test_holds_tasks_and_questions_open_and_close(case):
    hold = case.place_hold("fraud review", action="refund", by="risk")
    task, question = case.open_task("send a label"), case.open_question("which color?")
    text = much_later(case)
    for line in (
        'hold, active, blocks refund: "fraud review" by risk',
        'open task: "send a label"',
        'open question: "which color?"',
    ):
        assert f"- {line}\n" in text
    case.lift_hold(hold, by="risk", reason="cleared")
    case.close(task.id, "cancelled")
    case.close(question, reason="black")
    brief = case.brief()
    assert f'hold lifted: "fraud review" (lifted by risk, {NOW}: cleared)' in brief
    assert 'task cancelled: "send a label"' in brief
    assert f'question done: "which color?" (done, {NOW}: black)' in brief


def test_the_customer_cannot_lift_a_declared_hold_but_the_application_can_lift_theirs(case):
    case.place_hold(f"Do not ship order {ORDER}")
    ask(case, f"You can go ahead and ship order {ORDER} now.")
    ask(case, "Do not charge my card until I confirm.")
    ours, theirs = case.state().find("constraint", "active")
    assert (ours.by, theirs.by) == ("application", "customer")
    case.lift_hold(theirs, reason="confirmed by phone")
    text = much_later(case)
    assert 'hold lifted: "Do not charge my card until I confirm."' in text
    assert "customer's hold, active" not in text


def test_a_commitment_keeps_every_step(case, clock):
    offer = case.commit("waive the fee", by="bot", status="proposed", evidence="EXC-1")
    assert "proposed, not approved: waive the fee" in case.brief()
    clock.now += 60
    case.approve(offer, by="Dana")
    clock.now += 60
    assert case.revoke(offer, by="Marek", reason="given in error").status == "revoked"
    assert offer.status == "proposed"
    assert (
        f"approval revoked: waive the fee (proposed by bot, {NOW}; approved by Dana, 2026-03-09 14:01 UTC; "
        "revoked by Marek, 2026-03-09 14:02 UTC: given in error; evidence: EXC-1)"
    ) in much_later(case)


def test_a_reversal_is_not_crowded_out(case):
    case.revoke(case.commit("waive the fee", by="Dana"), by="Marek")
    for number in range(30):
        case.close(case.open_task(f"chore {number}"))
    assert "approval revoked: waive the fee" in much_later(case, 400)


@pytest.mark.parametrize(
    ("first", "then"), [("revoke", "approve"), ("revoke", "fulfil"), ("fulfil", "revoke"), ("revoke", "revoke")]
)
def test_an_illegal_transition_is_a_clear_error_and_stores_nothing(case, first, then):
    promise = case.commit("waive the fee", by="Dana")
    status = getattr(case, first)(promise, by="Marek").status
    before = case.state().to_dict()
    with pytest.raises(TransitionError, match=f"commitment {promise.id} is {status}, so it cannot become"):
        getattr(case, then)(promise, by="Marek")
    assert case.state().to_dict() == before


def test_the_wrong_record_is_a_clear_error(ledger, case):
    task = case.open_task("send a label")
    other = ledger.case("other", customer="cus_2")
    other.add(user("Hello."))
    assert other.open_task("call back").id == task.id
    with pytest.raises(InputError, match="is from another case"):
        other.close(task)
    with pytest.raises(InputError, match="carries nothing from 'c'"):
        other.close(f"c/{task.id}")
    with pytest.raises(InputError, match="is a task, not a commitment"):
        case.revoke(task, by="Marek")
    with pytest.raises(InputError, match=r"no record '99\.1'"):
        case.lift_hold("99.1")


def test_live_records_that_do_not_fit_are_an_error_and_never_dropped(case):
    for number in range(30):
        case.place_hold(f"review number {number}")
    with pytest.raises(BudgetError) as raised:
        case.packet(200)
    assert prompt(case, raised.value.needed).count("hold, active") == 30


def test_state_as_of_an_event_or_a_time(case, clock):
    clock.now += 60
    promise = case.commit("waive the fee", by="Dana")
    case.packet()
    clock.now += 60
    case.revoke(promise, by="Marek")

    def statuses(as_of):
        return [record.status for record in case.state(as_of).find("commitment")]

    assert [statuses(promise.source.event + n) for n in (-1, 0, 2)] == [[], ["approved"], ["revoked"]]
    assert [statuses(START + timedelta(minutes=n)) for n in range(3)] == [[], ["approved"], ["revoked"]]
    with pytest.raises(InputError, match="time zone"):
        case.state(START.replace(tzinfo=None))


# News between rebuilds


@pytest.mark.parametrize("dialect", DIALECTS)
def test_news_rides_on_the_next_message_once_and_leaves_the_prefix_alone(case, dialect):
    before = case.packet().messages
    case.place_hold("fraud review")
    case.add(*tool("get_order", {"order_id": ORDER}, {"status": "packed"}, dialect))
    packet = case.packet()
    check(packet.messages, dialect)
    assert (packet.rebuilt, packet.messages[: len(before)]) == (None, before)
    assert text_of(packet.messages[-1]).endswith('<CASE_UPDATE>\nhold, active: "fraud review"\n</CASE_UPDATE>')
    assert ask(case, "Well?").count("fraud review") == 1


@pytest.mark.parametrize("since", [[], [agent("One moment.")], said("Hello again.", "Welcome back.")])
def test_news_with_no_message_to_ride_on_is_not_lost(case, clock, since):
    case.packet()
    clock.now += 7200
    for message in since:
        case.add(message)
    case.place_hold("fraud review")
    assert "fraud review" in prompt(case)


# Channels


def test_a_representatives_promise_survives_with_their_name(case):
    case.add(agent("I will waive the $15.00 fee."), channel="representative", author="Dana")
    case.add(user("Thank you."))
    assert "The last reply was written by Dana, a human representative." in prompt(case)
    assert 'promised by Dana, a human representative: "I will waive the $15.00 fee."' in much_later(case)


def test_a_representative_needs_a_name_and_the_assistants_role(case):
    with pytest.raises(InputError, match="needs author="):
        case.add(agent("Hello."), channel="representative")
    with pytest.raises(InputError, match="role must be assistant"):
        case.add(user("Hello."), channel="representative", author="Dana")


def test_a_note_is_shown_only_when_asked_for(case):
    handles = [case.add(agent("Third chargeback this year."), channel="note", author="Sam", id="n1") for _ in range(2)]
    assert handles[0] == handles[1]
    assert "chargeback" not in prompt(case) + case.brief()
    assert "Third" not in str(case.recall(query="chargeback"))
    line = 'internal note by Sam: "Third chargeback this year."'
    assert prompt(case, notes=True).count(line) == case.brief(notes=True).count(line) == 1
    assert "chargeback" not in ask(case, "Hello?")


# Sources and scope


def test_only_the_sources_that_the_question_needs_are_fetched_and_only_once(ledger, case):
    calls = []

    @ledger.source("shipping", ["arrive", "tracking number"])
    def shipping(scope):
        calls.append(scope)
        return {"customer_id": "cus_1", "eta": "2026-03-14"}

    ledger.source("policy", lambda question: "return" in question)(lambda scope: Document("Within 30 days.", "v7"))
    assert "fetched" not in prompt(case)
    text = ask(case, "When is it arriving?")
    assert "eta=2026-03-14" in text
    assert "30 days" not in text
    assert prompt(case) == text
    assert calls == [Scope("default", "c", "cus_1")]
    assert 'policy v7, fetched for this question (data): "Within 30 days."' in ask(case, "Can I return it?")
    assert len(calls) == 1


def test_a_source_that_goes_down_cannot_confirm(ledger, case, caplog):
    answers = ["on the van"]
    ledger.source("shipping", ["arrive"])(lambda scope: answers.pop())
    assert "on the van" in ask(case, "When will it arrive?")
    text = ask(case, "Will it arrive today?")
    assert f"shipping: cannot confirm (the lookup failed, {NOW})" in text
    assert "on the van" not in text
    assert "IndexError" in caplog.text


@pytest.mark.parametrize(
    "foreign",
    [
        Document("7 Secret Lane", customer="cus_2"),
        Document("7 Secret Lane", tenant="rival"),
        {"customer_id": "cus_2", "to": "7 Secret Lane"},
        {"customerId": "cus_2", "to": "7 Secret Lane"},
        {"customer": {"id": "cus_2"}, "to": "7 Secret Lane"},
        {"orders": [{"customer_id": "cus_1"}, {"customer_id": "cus_2", "to": "7 Secret Lane"}]},
        '{"tenant_id": "rival", "to": "7 Secret Lane"}',
    ],
)
def test_what_a_source_returns_about_someone_else_is_neither_shown_nor_stored(ledger, case, foreign, caplog):
    ledger.source("shipping", ["arrive"])(lambda scope: foreign)
    text = ask(case, "When will it arrive?")
    assert "shipping: cannot confirm" in text
    assert "belongs to another" in caplog.text
    assert "Secret" not in text + str(case.state().to_dict()) + caplog.text


def test_a_tool_result_about_someone_else_is_refused(clock):
    case = with_profile(clock, tools={"get_order": {"owner": "customer_id"}})
    before = case.state().to_dict()
    with pytest.raises(ScopeError, match="the result of get_order belongs to another customer"):
        case.add(*tool("get_order", {"order_id": ORDER}, {"customer_id": "cus_2", "to": "7 Secret Lane"}))
    assert case.state().to_dict() == before
    assert "Secret" not in prompt(case)


def test_a_long_document_is_cut_short_and_says_so(ledger, case):
    ledger.source("policy", ["order"])(lambda scope: "Goods may be sent back for any reason. " * 400)
    packet = case.packet(600)
    assert packet.tokens.total <= 600
    assert "(the rest is left out)" in flatten(packet.messages)


@pytest.mark.parametrize("way", ["packet", "apacket", "packet inside a loop"])
def test_an_async_source(ledger, case, way):
    @ledger.source("shipping", ["order"])
    async def shipping(scope):
        await asyncio.sleep(0)
        return f"on the van to {scope.customer}"

    async def in_a_loop():
        return await case.apacket() if way == "apacket" else case.packet()

    packet = case.packet() if way == "packet" else asyncio.run(in_a_loop())
    assert "on the van to cus_1" in flatten(packet.messages)


def test_a_case_cannot_be_reopened_under_another_customer(ledger, case):
    with pytest.raises(ScopeError, match="belongs to another customer"):
        ledger.case("c", customer="cus_2")
    assert ledger.case("c").state().customer == "cus_1"
    assert ledger.case("c", tenant="rival", customer="cus_2").state().records == ()


# A returning customer


def returning(ledger, clock, customer="cus_1", **options):
    clock.now += 86400
    case = ledger.case(f"next of {customer}", customer=customer, **options)
    case.add(user("Hello again."))
    return case


def test_a_new_case_carries_what_is_live(ledger, case, clock):
    case.commit("waive the fee", by="Dana")
    case.place_hold("fraud review")
    case.open_task("send a label")
    case.close(case.open_task("call back"))
    case.set_fact("mood", "weary")
    case.add(agent("I will add a free cable."), channel="representative", author="Dana")
    case.add(user("Do not charge my card until I confirm."))
    text = prompt(returning(ledger, clock, carry=True))
    assert [
        line[2:].removesuffix(" [from earlier case c]") for line in text.splitlines() if "earlier case" in line
    ] == [
        f"approved: waive the fee (approved by Dana, {NOW})",
        'hold, active: "fraud review"',
        'open task: "send a label"',
        'customer\'s hold, active: "Do not charge my card until I confirm."',
        f'promised by a human representative: "I will add a free cable." (proposed by Dana, {NOW})',
    ]
    assert "weary" not in text


@pytest.mark.parametrize("options", [{}, {"customer": "cus_2", "carry": True}, {"tenant": "rival", "carry": True}])
def test_nothing_is_carried_unasked_or_to_anyone_else(ledger, case, clock, options):
    case.commit("waive the fee", by="Dana")
    assert "waive" not in prompt(returning(ledger, clock, **options))


@pytest.mark.parametrize("revoked_in", ["old", "new"])
def test_a_carried_approval_is_revoked_in_both_cases(ledger, case, clock, revoked_in):
    promise = case.commit("refund in full", by="Dana", action="refund")
    new = returning(ledger, clock, carry=True)
    new.packet()
    [carried] = new.state().find("commitment")
    case.revoke(promise, by="Marek") if revoked_in == "old" else new.revoke(carried, by="Marek")
    assert "approval revoked: refund in full" in ask(new, "And my refund?")
    assert [one.check("refund").reasons[0].code for one in (case, new)] == ["revoked", "revoked"]


def test_a_carried_approval_is_spent_in_both_cases(ledger, case, clock):
    case.commit("refund in full", by="Dana", action="refund", issue=ORDER)
    returning(ledger, clock, carry=True).add(*tool("refund", {"order_id": ORDER}, {"status": "succeeded"}))
    assert [record.status for record in case.state().find("commitment")] == ["fulfilled"]


def test_a_brief_stands_alone_and_changes_nothing(case):
    case.open_task("send a label")
    case.add(agent("How can I help?"), user("Do not charge my card until I confirm."))
    before = case.state().event
    brief = case.brief()
    for text in ("authenticated customer: cus_1", "send a label", ORDER, "Do not charge my card until I confirm."):
        assert text in brief
    assert case.state().event == before


# Storage and async


def test_reopening_the_ledger_at_every_step_changes_nothing(tmp_path):
    refund = {"order_id": ORDER, "amount": "249.50"}
    lookup, paid = tool("get_order", {"order_id": ORDER}, {"status": "delivered"}), tool("refund", refund, {"ok": True})
    steps = [
        lambda case: case.add(user(f"Where is order {ORDER}?"), *lookup),
        lambda case: case.set_fact("delivery", "packed", issue=ORDER, source="warehouse"),
        lambda case: case.add(agent("It shows as delivered."), user("It never arrived.")),
        lambda case: case.add(agent("Looks honest."), channel="note", author="Sam", id="n1"),
        lambda case: case.add(agent("Looks honest."), channel="note", author="Sam", id="n1"),
        lambda case: case.add(agent("I will refund $249.50."), channel="representative", author="Dana"),
        lambda case: case.add(user("What is your policy?")),
        lambda case: case.cannot_confirm("delivery", issue=ORDER, source="warehouse"),
        lambda case: case.resolve("delivery", issue=ORDER, source="customer"),
        lambda case: case.commit("refund", by="Dana", action="refund", arguments={"amount": "249.50"}, issue=ORDER),
        lambda case: case.lift_hold(case.place_hold("fraud review"), reason="cleared"),
        lambda case: case.check("refund", refund, reserve=True),
        lambda case: case.add(*paid),
        lambda case: case.add(agent("Done."), *filler(30), user("Is that all?")),
    ]
    profile = casefacts.Profile(
        policy="v7", tools={"get_order": {"facts": {"delivery": "status"}, "source": "carrier"}}
    )

    def play(path, reopen):
        clock, seen, ledger = Clock(), [], None
        for step in steps:
            clock.now += 1500
            for use in (
                step,
                lambda case: seen.append(
                    (case.packet(900), case.state().to_dict(), case.brief(), str(case.check("refund", refund)))
                ),
            ):
                if ledger is None or reopen:
                    if ledger:
                        ledger.close()
                    ledger = casefacts.open(path, profile=profile, clock=clock)
                    ledger.source("policy", ["policy"])(lambda scope: "Within 30 days.")
                use(ledger.case("c", customer="cus_1"))
        ledger.close()
        return seen

    seen = play(tmp_path / "kept.db", reopen=False)
    assert "already carried out" in seen[-1][-1]
    assert play(tmp_path / "reopened.db", reopen=True) == seen


def test_every_call_has_an_async_twin_with_the_same_arguments(case):
    calls = {name: getattr(case, name) for name in dir(casefacts.Case) if not name.startswith("_")}
    for name, call in calls.items():
        if not inspect.iscoroutinefunction(call):
            assert inspect.signature(calls[f"a{name}"]) == inspect.signature(call)

    async def run():
        promise = await case.acommit("refund in full", by="Dana", action="refund")
        verdicts = await asyncio.gather(*(case.acheck("refund", {"order_id": ORDER}, reserve=True) for _ in range(4)))
        await case.arevoke(promise, by="Marek")
        return sum(map(bool, verdicts)), await case.abrief()

    reserved, brief = asyncio.run(run())
    assert reserved == 1
    assert "approval revoked: refund in full" in brief
