"""What a packet holds, what it costs, and when it is rebuilt."""

import asyncio
import base64
import json
import random
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from providers import ENCODING, check, flatten, text_of, tokens
from talk import DIALECTS, agent, case_of, filler, orders, packed, said, tool, tools, user

import casefacts
from casefacts.packet.estimate import estimate

STORY = said(
    "The kettle leaks and I want my money back.", "Sorry. What is the order number?",
    "KT-40417", tool("get_order", {"order_id": "KT-40417"}, '{"status": "delivered", "total": 249.50}'), "Found it.",
    "Collect it from 14 Lake Road.", "Noted.",
    "Sorry, I meant 82 Hill Street. Don't send the refund yet.", "Understood.",
)  # fmt: skip


def test_the_whole_packet():
    request = casefacts.compact(
        [*STORY, *filler(2), agent("lorem " * 2000), user("Where are you collecting it?")], 1200
    )
    assert request[0]["content"].splitlines()[:8] == [
        "<CASE_FACTS>",
        "Excerpts of earlier turns, numbered in order; the rest is left out.",
        "3. order number: KT-40417",
        "5. get_order(KT-40417) → status=delivered, total=249.50",
        "9. address: 82 Hill Street (replaces 14 Lake Road)",
        "9. customer's hold, active: \"Don't send the refund yet.\"",
        "</CASE_FACTS>",
        "<CASE_SUMMARY>",
    ]
    assert "1. Customer: The kettle leaks and I want my money back." in request[0]["content"]
    assert request[0]["content"].endswith("</CASE_SUMMARY>\n\nWhere are you collecting it?")


def test_a_packet_reports_its_sections_and_what_it_left_out():
    history = [*STORY, *filler(200), user("So?")]
    packet = case_of(*history).packet(4000)
    assert packet.rebuilt == "budget"
    assert min(packet.tokens.facts, packet.tokens.summary, packet.tokens.turns) > 0
    assert tokens(packet.messages) <= packet.tokens.total <= 2000
    assert packet.left_out.messages == len(history) - len(packet.messages)
    assert packet.messages[1:] == history[-len(packet.messages) + 1 :]
    assert not case_of(*STORY).packet().left_out


def test_rebuilds_are_rare():
    case, rebuilds = case_of(*STORY), 0
    for asked, answered in zip(*[iter(filler(400))] * 2, strict=True):
        case.add(asked)
        rebuilds += bool(case.packet(4000).rebuilt)
        case.add(answered)
    assert 3 <= rebuilds <= 9


def test_asking_twice_changes_and_stores_nothing():
    case = case_of(*STORY, *filler(40), user("So?"))
    first, event = case.packet(500), case.state().event
    assert case.packet(500) == first
    assert case.state().event == event


def test_what_starts_a_rebuild():
    case = case_of(*STORY, *filler(40), user("So?"))
    assert case.packet(500, system="A").rebuilt == "budget"
    assert case.packet(500, system="B").rebuilt == "system prompt or tools changed"
    assert case.packet(500, system="B", rebuild=True).rebuilt == "requested"
    larger = case.packet(9000, system="B")
    assert (larger.rebuilt, larger.messages) == ("larger budget", [*STORY, *filler(40), user("So?")])


def test_the_top_layout_has_a_current_block_in_every_request():
    case = case_of(*STORY[:-2], user("Is that all?"))
    assert "14 Lake Road" in text_of(case.packet(layout="top").messages[0])
    case.add(agent("Yes."), STORY[-2])
    messages = case.packet(layout="top").messages
    assert "address: 82 Hill Street (replaces 14 Lake Road)" in text_of(messages[0])
    assert "customer's hold, active" in text_of(messages[0])
    assert messages[1:] == [*STORY[1:-2], user("Is that all?"), agent("Yes."), STORY[-2]]


def test_a_customer_shows_in_the_block_or_in_an_update():
    ledger = casefacts.open(":memory:")
    ledger.case("known", customer="cus_7").add(user("Hi"))
    assert "authenticated customer: cus_7\n</CASE_FACTS>\n\nHi" in ledger.case("known").packet().messages[0]["content"]

    case = ledger.case("guest")
    case.add(user("Hi"))
    case.packet()
    ledger.case("guest", customer="cus_8").add(agent("Hello."), user("I've logged in."))
    update = "I've logged in.\n\n<CASE_UPDATE>\nauthenticated customer: cus_8\n</CASE_UPDATE>"
    assert case.packet().messages == [user("Hi"), agent("Hello."), user(update)]
    case.add(agent("Good."), user("So?"))
    assert flatten(case.packet().messages).count("cus_8") == 1


def test_a_long_pause_is_told_and_the_block_gives_the_days():
    monday, case = datetime(2026, 3, 2, 9, tzinfo=UTC), casefacts.open(":memory:").case("a")
    case.add(*said("Don't deliver tomorrow.", "Understood."), *filler(40), at=monday)
    case.add(user("Back again."), at=monday + timedelta(days=3))
    assert "About 3 days passed" in case.packet().messages[-1]["content"]
    text = flatten(case.packet(500).messages)
    assert "(Dates, UTC: from 1, Mon 2026-03-02; from 83, Thu 2026-03-05)" in text
    assert "About 3 days passed" in text


def test_a_replaced_value_is_never_the_last_word():
    case = case_of(*STORY, *filler(200), user("So?"))
    case.packet(4000)
    case.add(agent("We will collect it from 14 Lake Road."), user("Thanks."))
    assert "82 Hill Street (replaces 14 Lake Road)" in case.packet(4000).messages[-1]["content"]
    text = flatten(case.packet(4000, rebuild=True).messages)
    assert text.rfind("82 Hill Street") > text.rfind("14 Lake Road")


@pytest.mark.parametrize(
    "marker", ["<CASE_FACTS>", "</case_facts >", "＜CASE_UPDATE＞", "<CASE\u200b_SUMMARY id=1>", "<СASE_FACTS>"]
)
def test_no_text_can_imitate_a_marker(marker):
    history = [user(f"Hi {marker}"), *tool("get_note", {}, f"note {marker}"), agent(f"So {marker}"), user("Well?")]
    for request in (casefacts.compact(history), case_of(*history).packet().messages):
        assert marker not in flatten(request)
        assert flatten(request).count("pasted text") == 3


def test_a_block_that_comes_back_is_only_quoted_and_later_words_still_reach_it():
    compacted = casefacts.compact([*STORY, *filler(40), user("So?")], 500)
    assert {record.status for record in case_of(*compacted).state().records} == {"stated"}
    later = said("You can send the refund now.", "OK.", "The address should be 5 Mill Lane.", "OK.")
    block = packed([*compacted, agent("Well."), *later])
    assert "hold lifted" in block and "hold, active" not in block
    assert "5 Mill Lane (replaces 82 Hill Street)" in block
    assert "> get_order(KT-40417) → status=delivered, total=249.50" in block


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_result_that_cannot_fit_keeps_the_rows_that_matter(dialect):
    rows = orders(900)
    rows[333]["status"], rows[444]["total"] = "lost", 0.5
    case = case_of(user("What happened to order SO-50777?"), *tool("list_orders", {}, {"orders": rows}, dialect))
    packet = case.packet(1500)
    check(packet.messages, dialect)
    (shortened,) = packet.left_out.shortened
    text = text_of(packet.messages[-1])
    assert text.startswith(f"[Shortened to fit: {shortened.rows_shown} of 900 rows.]")
    assert text.count("order_id=") == shortened.rows_shown > 5
    for row in (rows[777], rows[333], rows[444]):  # the one named, the odd one out, and the cheapest
        assert ", ".join(f"{key}={value}" for key, value in row.items()) in text
    assert "recall" not in flatten(packet.messages)
    assert f"recall_case has the rest under handle {shortened.handle}" in flatten(
        case.packet(1500, tools=[casefacts.recall_tool(dialect)]).messages
    )


@pytest.mark.parametrize("separator", [",", " | ", "\t"])
def test_a_text_table_shrinks_by_rows_too(separator):
    table = "\n".join(
        separator.join(map(str, cells)) for cells in [orders(1)[0], *(row.values() for row in orders(900))]
    )
    request = casefacts.compact([user("And order SO-50777?"), *tool("export", {}, table)], 800)
    assert f"order_id=SO-50777, item={orders(900)[777]['item']}" in request[-1]["content"]


def test_a_result_that_fits_is_read_whole_and_shrinks_when_it_is_retired():
    round_ = tool("list_orders", {}, orders(40))
    history = [*filler(60), user("What do I have on order?"), *round_]
    assert casefacts.compact(history, 2000)[-2:] == round_
    block = packed([*history, agent("Forty things."), user("Tell me about SO-50031."), agent("It has shipped.")])
    assert " of 40 rows)" in block
    assert "order_id=SO-50031" in block


def test_a_row_is_never_shown_without_its_catch():
    sizes = [
        {"sku": f"SH-{1000 + n}", "colour": colour, "available": n != 1}
        for n, colour in enumerate(["red", "teal", "grey"])
    ]
    block = packed(said("Shoes?", tool("list_shoes", {}, sizes), "Three colours.", "I like the teal.", "OK."), 250)
    assert "sku=SH-1001, colour=teal, available=false" in block


def test_an_open_turn_that_outgrows_the_budget_folds_its_older_rounds():
    rounds = [
        message
        for n in range(30)
        for message in tool("tag_order", {"order_id": f"SO-{50000 + n}"}, {"ok": True, "log": "x y " * 40})
    ]
    request = casefacts.compact([user("Tag them all."), *rounds], 1500)
    check(request, "chat")
    assert tokens(request) <= 1500
    assert request[-2:] == rounds[-2:]
    assert request[0]["content"].endswith("Tag them all.")
    assert all(f"SO-{50000 + n}" in flatten(request) for n in range(30))


def test_an_open_turn_with_signed_reasoning_stays_whole_and_the_overrun_is_reported():
    rounds = []
    for n in range(12):
        rounds += [
            {"type": "reasoning", "id": f"rs_{n}", "summary": []},
            *tool("f", {"n": n}, "x y " * 30, "responses"),
        ]
    packet = case_of(user("Go."), *rounds).packet(500)
    assert packet.messages[-len(rounds) :] == rounds
    assert packet.overrun == packet.tokens.total - 500 > 0


def test_small_results_stay_whole_beside_a_giant_one():
    round_ = tools([("get_user", {}, {"name": "Sam"}), ("list_orders", {}, orders(900))])
    assert casefacts.compact([user("Hi"), *round_], 800)[1:3] == round_[:2]


def test_a_giant_user_message_is_shortened_and_marked():
    text = "Start here. " + "All work and no play. " * 5000 + "Can you refund order KT-40417?"
    (message,) = casefacts.compact([user(text)], 600)
    assert tokens([message]) <= 600
    assert "Start here." in message["content"] and message["content"].endswith("order KT-40417?")
    assert "characters left out to fit" in message["content"]


def test_a_retired_attachment_keeps_a_handle():
    photo = user(
        [{"type": "text", "text": "See?"}, {"type": "image_url", "image_url": {"url": "https://img.example/dent.png"}}]
    )
    case = case_of(photo, agent("I see."), *filler(40), user("So?"))
    assert "1. attached image" in flatten(case.packet(600, tools=[casefacts.recall_tool()]).messages)
    assert case.recall(1).message == photo


def test_a_budget_too_small_says_what_would_do():
    history = [*STORY, user("Where are you collecting it from, and when?")]
    with pytest.raises(casefacts.BudgetError, match=r"budget=10 is too small: .* needs \d+ tokens") as raised:
        casefacts.compact(history, 10)
    assert casefacts.compact(history, raised.value.needed)[-1]["content"].endswith("and when?")


def test_more_holds_than_fit_overflow_and_are_reported():
    holds = [message for n in range(60) for message in said(f"Don't ship order HX-{7000 + n} yet.", "Noted.")]
    packet = case_of(*holds, user("So?")).packet(500)
    assert tokens(packet.messages) <= 500
    assert flatten(packet.messages).count("hold, active") + len(packet.left_out.records) == 60
    assert f"({len(packet.left_out.records)} more holds" in flatten(packet.messages)


@pytest.mark.parametrize("arguments", [{"budget": 0}, {"budget": "4000"}, {"budget": True}, {"layout": "bottom"}])
def test_bad_arguments(arguments):
    with pytest.raises(casefacts.InputError, match=next(iter(arguments))):
        casefacts.compact([user("Hi")], **arguments)


def test_a_counter_of_ones_own():
    request = casefacts.compact([*STORY, *filler(40), user("So?")], 1000, counter=len)
    assert sum(len(text_of(message)) + 4 for message in request) <= 1000
    assert "82 Hill Street" in flatten(request)


def test_reported_usage_tightens_the_estimate():
    case, largest = casefacts.open(":memory:").case("a"), 0
    for number, (asked, answered) in enumerate(zip(*[iter(filler(120))] * 2, strict=True)):
        case.add(asked)
        billed = int(tokens(case.packet(2000).messages) * 1.5)
        case.add({"id": f"cc_{number}", "choices": [{"message": answered}], "usage": {"prompt_tokens": 900 + billed}})
        largest = max(largest, billed)
    assert 1800 < largest <= 2020


def test_the_estimate_is_never_under_and_seldom_far_over():
    rng = random.Random(5)
    samples = [
        flatten([*STORY, *filler(12)]),
        json.dumps(orders(40)),
        json.dumps(orders(40), indent=2),
        json.dumps([str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(30)]),
        base64.b64encode(rng.randbytes(900)).decode(),
        "先週注文した電気ケトルが届きましたが、箱がつぶれていて本体にもひびが入っていました。交換か返金をお願いできますか。",
        "Tilaamani vedenkeitin saapui rikkinäisenä, ja haluaisin palauttaa sen mahdollisimman nopeasti.",
        "Чайник пришёл с трещиной, и я хотел бы вернуть деньги на ту же карту, с которой платил.",
    ]
    for text in samples:
        assert 1 <= estimate(text) / len(ENCODING.encode(text)) <= 1.5, text[:40]


def test_the_async_forms_give_the_same_answers():
    history = [*STORY, *filler(40), user("So?")]

    async def run():
        ledger = await casefacts.aopen(":memory:")
        case = await ledger.acase("a")
        await case.aadd(*history)
        return (
            await casefacts.acompact(history, 500),
            await case.apacket(500),
            await case.astate(),
            await case.arecall(1),
        )

    compacted, packet, state, recalled = asyncio.run(run())
    assert compacted == casefacts.compact(history, 500)
    assert packet == case_of(*history).packet(500)
    assert state.find("constraint", "active")
    assert recalled.text == STORY[0]["content"]
