import json

import pytest
from providers import flatten, tokens
from talk import agent, case_of, filler, orders, said, tool, user

import casefacts

RESULT = json.dumps({"orders": orders(900)})


@pytest.fixture
def case():
    return case_of(
        *said("My gate code is in the blue planter.", tool("list_orders", {}, RESULT), "Got them."),
        *filler(20),
        user("So?"),
    )


def test_the_pages_of_a_handle_join_up_to_the_original(case):
    pages = [case.recall(3, page=page, max_tokens=2000) for page in range(1, case.recall(3, max_tokens=2000).pages + 1)]
    assert "".join(page.text for page in pages) == RESULT
    assert all(tokens([user(page.text)]) <= 2004 for page in pages)
    assert str(pages[1]).startswith(f"[3. result of list_orders; page 2 of {len(pages)}]\n")


def test_a_handle_resolves_after_a_restart(tmp_path):
    with casefacts.open(tmp_path / "cases.db") as ledger:
        ledger.case("a").add(user("List them."), *tool("list_orders", {}, RESULT))
        (shortened,) = ledger.case("a").packet(600).left_out.shortened
    with casefacts.open(tmp_path / "cases.db") as ledger:
        assert RESULT.startswith(ledger.case("a").recall(shortened.handle).text)


def test_search_finds_a_row_or_a_sentence(case):
    row = orders(900)[512]
    assert case.recall(query="SO-50512").text == "3. result of list_orders: orders: " + ", ".join(
        f"{k}={v}" for k, v in row.items()
    )
    assert case.recall("where was the planter?").text == "1. customer: My gate code is in the blue planter."
    assert str(case.recall(3, "planter")) == "[0 matches]"


def test_search_is_paged_and_capped(case):
    first, second = (case.recall(query="shipped", page=page, max_tokens=300) for page in (1, 2))
    assert first.pages > 2
    assert tokens([user(first.text)]) <= 304
    assert not set(first.text.splitlines()) & set(second.text.splitlines())


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"handle": 999}, "no message with the handle 999"),
        ({}, "a handle or a query"),
        ({"handle": 1, "page": 2}, "no page 2"),
    ],
)
def test_bad_requests(case, arguments, error):
    with pytest.raises(casefacts.InputError, match=error):
        case.recall(**arguments)


def test_recalled_text_is_not_extracted_again(case):
    before = len(case.state().records)
    case.add(*tool("recall_case", {"handle": 3}, str(case.recall(3))), agent("I see."), *filler(40), user("And?"))
    assert len(case.state().records) == before
    assert "recall_case" not in flatten(case.packet(600).messages)


def test_the_tool_definitions_are_what_the_sdks_take():
    from anthropic.types import ToolParam
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam
    from pydantic import TypeAdapter

    for dialect, kind in {
        "chat": ChatCompletionFunctionToolParam,
        "anthropic": ToolParam,
        "responses": FunctionToolParam,
    }.items():
        definition = casefacts.recall_tool(dialect)
        assert TypeAdapter(kind).validate_python(definition).keys() == definition.keys()
