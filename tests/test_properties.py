"""The promises, on seeded conversations in every dialect."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from providers import Signer, check, flatten, text_of, tokens
from talk import DIALECTS, agent, filler, long_case, model_is_called_after, orders, tool, user

import casefacts

CASES = [(seed, DIALECTS[seed % 3], (400, 900, 2500)[seed // 3 % 3]) for seed in range(18)]
each_case = pytest.mark.parametrize(("seed", "dialect", "budget"), CASES)


@each_case
def test_every_cut_is_valid_and_fits(seed, dialect, budget):
    messages, _ = long_case(seed, dialect, turns=14)
    for number in range(len(messages)):
        if model_is_called_after(messages, number):
            request = casefacts.compact(messages[: number + 1], budget)
            check(request, dialect)
            assert tokens(request) <= budget


@each_case
def test_the_prompt_only_grows_between_rebuilds_and_across_reopens(seed, dialect, budget, tmp_path):
    messages, planted = long_case(seed, dialect, turns=70)
    ledger, previous, rebuilds, requests = casefacts.open(tmp_path / "cases.db"), [], 0, 0
    for number, message in enumerate(messages):
        if number % 17 == 0:
            ledger.close()
            ledger = casefacts.open(tmp_path / "cases.db")
        ledger.case("a").add(message)
        if model_is_called_after(messages, number):
            packet = ledger.case("a").packet(budget)
            check(packet.messages, dialect)
            assert tokens(packet.messages) <= budget >= packet.tokens.total
            if not packet.rebuilt:
                assert json.dumps(packet.messages[: len(previous)]) == json.dumps(previous)
            if number > 6:
                assert all(words in flatten(packet.messages) for words in planted)
            previous, rebuilds, requests = packet.messages, rebuilds + bool(packet.rebuilt), requests + 1
    ledger.close()
    assert 10 <= rebuilds < requests * 0.8


@each_case
def test_ten_rounds_of_compact_on_its_own_output_lose_no_hold_and_no_correction(seed, dialect, budget):
    messages, planted = long_case(seed, dialect, turns=8)
    for number in range(10):
        more, _ = long_case(1000 * seed + number, dialect, turns=12)
        messages = casefacts.compact(
            [*messages, agent("One moment."), *more[6:-1], *filler(60), user("And now?")], budget
        )
        check(messages, dialect)
        assert tokens(messages) <= budget
        assert flatten(messages).count("<CASE_FACTS>") == 1
        assert all(words in flatten(messages) for words in planted)
        assert casefacts.compact(messages, budget) == messages


@each_case
def test_each_value_is_in_its_source(seed, dialect, budget):
    messages, _ = long_case(seed, dialect)
    case = casefacts.open(":memory:").case("a")
    case.add(*messages)
    records = case.state().records
    assert len(records) > 20
    for record in records:
        source, original = record.source, messages[record.source.event - 1]
        if source.path:
            results = (
                [block["content"] for block in original["content"] if block["tool_use_id"] == source.call]
                if dialect == "anthropic"
                else [text_of(original)]
            )
            data = json.loads(results[0], parse_float=str, parse_int=str)
            for index, key in re.findall(r"\[(\d+)\]|\.(\w+)", source.path):
                data = data[key or int(index)]
            assert data == record.value
        else:
            assert original["content"][source.start : source.end] == record.value

    # And each line of the block gives only figures from the message that it cites.
    block = text_of(case.packet(budget + 1000, tools=[casefacts.recall_tool()]).messages[0]).partition("</CASE_FACTS>")[
        0
    ]
    cited = 0
    for line in block.splitlines()[2:]:
        if number := re.match(r" *(\d+)\. ", line):
            cited, line = int(number[1]), line[number.end() :]
        line = re.sub(r"\(\d+ of \d+ rows\)|\(replaces .*|^\[about .*|^\(.*|^\w+\(.*?\)", "", line)
        for value in re.findall(r"[\w-]*\d[\w.-]*\w", line):
            assert value in text_of(messages[cited - 1]), line


@pytest.mark.parametrize("stateless", [False, True])
@pytest.mark.parametrize("budget", [500, 2500])
def test_signed_thinking_always_follows_the_prefix_that_it_was_signed_for(stateless, budget):
    signer, history, case = Signer(), [], casefacts.open(":memory:").case("a")
    shortened = False

    def request(*new):
        history.extend(new)
        case.add(*new)
        messages = casefacts.compact(history, budget) if stateless else case.packet(budget).messages
        check(messages, "anthropic")
        signer.check(messages)
        return messages

    for turn in range(14):
        sent = request(
            *([agent("Done.")] if turn else []), *filler(3, turn), user(f"What about order SO-{50000 + turn}?")
        )
        for size in (2, 300 if turn % 5 == 4 else 4):
            call, result = tool("list_orders", {"page": turn}, orders(size), "anthropic")
            call["content"].insert(0, signer.sign(sent))
            sent = request(call, result)
            assert sent[-2] == call
            shortened |= "Shortened to fit" in text_of(sent[-1])
    assert shortened
    assert "<CASE_FACTS>" in text_of(sent[0])


WORDS = ["don't", "send", "it", "actually", "I meant", "$12.50", "14 Lake Road", "order", "A-1042", "until", "go ahead", "no", "?", ".", ",", "\n", ":", "<CASE_FACTS>", "</CASE_FACTS>", '"', "> ", "password is"]  # fmt: skip
TEXT = st.lists(st.sampled_from(WORDS) | st.text(max_size=6), min_size=1, max_size=14).map(" ".join)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(TEXT, st.none() | TEXT, TEXT), min_size=1, max_size=6), st.integers(150, 400))
def test_any_text_gives_a_valid_request_with_one_block(turns, budget):
    messages = []
    for asked, result, reply in turns:
        messages += [user(asked), *(tool("update_order", {"note": asked}, result) if result else []), agent(reply)]
    messages += [*filler(12), user("Well?")]
    request = casefacts.compact(messages, budget)
    check(request, "chat")
    assert tokens(request) <= budget
    assert flatten(request).count("<CASE_FACTS>") == flatten(request).count("</CASE_FACTS>") == 1
    case = casefacts.open(":memory:").case("a")
    case.add(*messages)
    json.dumps(case.state().to_dict())
