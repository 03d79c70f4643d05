"""Three dialects in and out: nothing is lost, every request is valid, and bad input is named."""

import copy
import re

import pytest
from providers import check, flatten
from talk import DIALECTS, agent, case_of, filler, said, standing, tool, tools, user

import casefacts

PICTURE = "data:image/png;base64," + "QUJD" * 50_000
ODDITIES = {
    "chat": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "name": "sam", "x-trace": {"a": [1, 2.5]}, "content": [{"type": "image_url", "image_url": {"url": PICTURE}}]},
        {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{ }"}, "extra_content": {"google": {"thought_signature": "c2ln"}}}]},
        {"role": "tool", "tool_call_id": "c1", "content": [{"type": "text", "text": "ok"}]},
    ],
    "anthropic": [
        {"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}, {"type": "hologram", "depth": 3}]},
        {"role": "assistant", "content": [{"type": "redacted_thinking", "data": "c2ln"}, {"type": "tool_use", "id": "c1", "name": "f", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1"}, {"type": "text", "text": "And?"}]},
    ],
    "responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"},
        {"type": "telepathy_call", "id": "t1", "status": "completed"},
        {"type": "message", "role": "assistant", "phase": "commentary", "content": [{"type": "output_text", "text": "On it."}]},
        {"type": "function_call", "call_id": "c1", "name": "f", "arguments": "{}", "namespace": "shop"},
        {"type": "function_call_output", "call_id": "c1", "output": "ok"},
    ],
}  # fmt: skip


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_history_that_fits_comes_back_unchanged(dialect):
    messages = copy.deepcopy(ODDITIES[dialect])
    assert (
        casefacts.compact(messages, 2000) == case_of(*messages).packet(2000).messages == ODDITIES[dialect] == messages
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_unknown_fields_and_blocks_survive_a_rebuild(dialect):
    request = casefacts.compact([*filler(80), *ODDITIES[dialect]], 1400)
    check(request, dialect)
    assert "<CASE_FACTS>" in flatten(request)
    assert request[-2:] == ODDITIES[dialect][-2:]
    first = next(message for message in ODDITIES[dialect] if message["role"] == "user")
    assert any(message.keys() == first.keys() and message["content"][-1] == first["content"][-1] for message in request)


def test_the_caller_cannot_reach_what_is_stored():
    message = user([{"type": "text", "text": "Hi"}])
    case = case_of(message)
    message["content"][0]["text"] = "changed"
    case.packet().messages[0]["content"][0]["cache_control"] = {}
    assert case.packet().messages == [user([{"type": "text", "text": "Hi"}])]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_message_between_a_call_and_its_result_waits_its_turn(dialect):
    call, result = tool("get_order", {}, "shipped", dialect)
    assert casefacts.compact([user("Where is it?"), call, user("Hello?"), result]) == [
        user("Where is it?"),
        call,
        result,
        user("Hello?"),
    ]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_call_that_never_got_a_result_is_closed_as_unknown(dialect):
    call, result = tool("issue_refund", {"amount": "5.00"}, {"ok": True}, dialect)
    history = [user("Refund me."), call, user("Hello?")]
    case = case_of(*history)
    for request in (case.packet().messages, casefacts.compact(history)):
        check(request, dialect)
        assert "unknown" in flatten(request[2:3])
    assert standing(history, "issue_refund") == {"task/unknown"}

    case.add(agent("Sorry."), result, user("Well?"))  # it comes after all
    packet = case.packet()
    assert (packet.messages[2], packet.rebuilt) == (result, "late result")
    assert case.state().find(type="call")[0].status == "done"
    assert casefacts.compact([*casefacts.compact(history), result]) == [*history[:2], result, history[2]]


def test_anthropic_results_that_arrive_apart_go_out_together():
    call, results = tools([("a", {}, "1"), ("b", {}, "2")], "anthropic")
    apart = [user([block]) for block in results["content"]]
    assert casefacts.compact([user("Go."), call, *apart]) == [user("Go."), call, results]


def test_a_rebuild_carries_forward_instructions_and_tool_definitions():
    search = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "tool_search_call", "call_id": "s1", "arguments": {}},
        {"type": "tool_search_output", "call_id": "s1", "tools": [{"name": "refund"}]},
    ]
    system, later = {"role": "system", "content": "Be kind."}, {"role": "developer", "content": "Answer in French."}
    added = {"type": "additional_tools", "role": "developer", "tools": [{"name": "cancel"}]}
    request = casefacts.compact(
        [system, user("Hi"), *search, agent("Hello."), later, added, *filler(40), later, *filler(9), user("So?")], 400
    )
    check(request, "responses")
    assert request[:3] == [system, added, later]
    assert request[4:7] == search


def test_anthropics_tool_references_additions_and_compaction_outlive_their_turn():
    call, result = tool("search_tools", {}, "", "anthropic")
    result["content"][0]["content"] = [{"type": "tool_reference", "tool_name": "refund"}]
    added = {
        "role": "system",
        "content": [{"type": "tool_addition", "tool": {"type": "tool_reference", "name": "cancel"}}],
    }
    compaction = {"type": "compaction", "content": "They said hello."}
    history = [
        user("Hi"),
        call,
        result,
        added,
        agent("Hello."),
        *filler(40),
        user("More?"),
        agent([compaction]),
        user("So?"),
    ]
    request = casefacts.compact(history, 1200)
    check(request, "anthropic")
    assert request[1:4] == [call, result, agent([compaction])]
    assert "<CASE_FACTS>" in request[4]["content"]  # after the compaction, or the provider would ignore it
    assert request[5] == added


def test_a_rebuild_strips_thinking_from_finished_turns_only():
    def thought(text):
        return agent([{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}, {"type": "text", "text": text}])

    case = case_of(*filler(80), user("One?"), thought("First."), user("Two?"))
    assert case.packet(2500).messages[-2] == agent([{"type": "text", "text": "First."}])
    case.add(thought("Second."), user("Three?"))
    assert case.packet(2500).messages[-2] == thought("Second.")


CALL, RESULT = tool("f", {}, "ok")


@pytest.mark.parametrize(
    ("messages", "error"),
    [
        ([user("Hi"), {"role": "wizard", "content": "Hi"}], "message 2 has the unknown role 'wizard'"),
        ([{"content": "Hi"}], "message 1 has no role"),
        ([{"type": "human", "content": "Hi"}], "message 1 has no role"),
        ([user("Hi"), RESULT], "message 2 is a result for 'call_"),
        ([user("Hi"), CALL, RESULT, RESULT], "message 4 is a result for"),
        ([user("Hi"), "Hello"], "message 2 is a str"),
        ([user(None)], "message 1 has no content"),
        ([user(5)], "message 1 has content of type int"),
        ([user([{"type": "text"}])], "message 1 has a text block with no text"),
        ([user({1, 2})], "message 1 is not JSON data"),
        ([{"role": "assistant", "tool_calls": [{"id": "c"}]}], "message 1 has a tool call with no function"),
        (
            [user("Hi"), CALL, RESULT, *tool("f", {}, "ok", "anthropic")],
            "message 4 is in the Anthropic Messages format",
        ),
        ([{"type": "item_reference", "id": "x"}], "message 1 is an item_reference"),
        ([{"input": "Hi", "previous_response_id": "resp_1"}], "history is on the provider's side"),
        ([{"input": [], "conversation": "conv_1"}], "history is on the provider's side"),
    ],
)
def test_bad_input_is_named_in_one_line_and_nothing_is_stored(messages, error):
    case = case_of(*said("Earlier.", "Yes."))
    before = case.state().to_dict()
    for attempt in (lambda: casefacts.compact(messages), lambda: case.add(*messages)):
        with pytest.raises(casefacts.InputError, match=re.escape(error)) as raised:
            attempt()
        assert "\n" not in str(raised.value)
    assert case.state().to_dict() == before
    assert case.packet().messages == said("Earlier.", "Yes.")


def test_the_openai_sdks_own_objects():
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    completion = ChatCompletion.model_validate(
        {
            "id": "cc_1",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [{"index": 0, "finish_reason": "tool_calls", "message": CALL}],
        }
    )
    for reply in (completion, completion.choices[0].message):
        assert case_of(user("Hi"), reply, RESULT).packet().messages == [user("Hi"), CALL, RESULT]
    call, output = tool("f", {}, "ok", "responses")
    response = Response.construct(id="resp_1", object="response", output=[call])
    for reply in (response, response.output, response.output[0]):
        assert case_of(user("Hi"), reply, output).packet().messages == [user("Hi"), call, output]


def test_the_anthropic_sdks_own_objects():
    from anthropic.types import Message

    call, result = tool("f", {"n": 1}, "ok", "anthropic")
    reply = Message.model_validate(
        {
            **call,
            "id": "msg_1",
            "type": "message",
            "model": "m",
            "stop_reason": "tool_use",
            "usage": {"input_tokens": 5, "output_tokens": 5},
        }
    )
    for message in (reply, agent(reply.content)):
        assert case_of(user("Hi"), message, result).packet().messages == [user("Hi"), call, result]
    assert case_of(user("Hi"), reply, reply, result).packet().messages == [user("Hi"), call, result]  # known by its id
