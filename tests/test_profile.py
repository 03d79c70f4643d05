"""Profiles: how they are written, and what each rule does to a case."""

import json
import tomllib
from datetime import timedelta

import pytest
from providers import check, flatten, text_of, tokens
from talk import DIALECTS, agent, filler, tool, user
from test_cli import run

import casefacts
from casefacts import Profile

ORDER = {
    "order_id": "SO-1042", "status": "delivered", "total": "249.50", "currency": "USD", "return_by": "2026-03-28",
    "customer_id": "cus_7", "tenant_id": "acme", "created_at": "2026-02-21T09:14:07Z",
    "updated_at": "2026-02-26T16:40:51Z", "channel": "web", "locale": "en-US", "subtotal": "229.00", "tax": "15.51",
    "shipping_fee": "4.99", "discount": "0.00", "coupon_code": None, "payment_method": "card",
    "payment_reference": "pay_8Hq2LmX94TzR", "payment_captured_at": "2026-02-21T09:14:31Z", "risk_score": 12,
    "risk_review": "not required", "warehouse_id": "WH-EAST-03", "picker_id": "EMP-20931", "bin_location": "C4-17-B",
    "packed_at": "2026-02-22T07:55:12Z", "carrier": "Northline Parcel", "service_level": "ground",
    "tracking_number": "NL4820017733905", "tracking_url": "https://track.example.com/NL4820017733905",
    "weight_grams": 5400, "dimensions_cm": "68x45x17", "ship_to_name": "Sam Rivera", "ship_to_street": "82 Hill Street",
    "ship_to_city": "Springfield", "ship_to_postcode": "01103", "gift_wrap": False, "campaign": "spring-monitors-2026",
    "user_agent": "Mozilla/5.0 (X11; Linux x86_64)", "erp_batch": "B-2026-0222-114", "schema_version": 14,
}  # fmt: skip
KEEP = ["order_id", "status", "total", "currency", "return_by"]
ASK = {"order_id": "SO-1042"}
TOML = """
policy = "returns-v7"
ids = { order = 'SO-\\d{4}' }
max_age = { "order status" = "15m" }

[tools.get_order]
keep = ["order_id", "status"]

[tools.refund]
completes = { status = ["succeeded", "pending"], live = true, code = 0 }
"""
REVIEW = {
    "approves": {
        "action": "refund", "when": {"decision": "yes"}, "by": "reviewer", "reference": "review",
        "arguments": {"amount": "limit"},
    },
    "revokes": {"action": "refund", "when": {"decision": "undone"}, "reference": "review", "reason": "comment"},
}  # fmt: skip
APPROVAL = {"decision": "yes", "reviewer": "Dana", "review": "RV-71", "limit": "249.50"}
REFUND = {**ASK, "amount": "249.50"}


def case_with(profile=None, customer="cus_7", clock=lambda: 0, **tools):
    ledger = casefacts.open(":memory:", profile=profile or Profile(tools=tools), clock=clock)
    case = ledger.case("ticket-1", tenant="acme", customer=customer)
    case.add(user("I paid $249.50 for order SO-1042."))
    return case


def read_as(result, keep):
    messages = [user("Where is it?"), *tool("get_order", ASK, result)]
    return casefacts.compact(messages, profile=Profile(tools={"get_order": {"keep": keep}}))[-1]["content"]


def blocks(case, action, arguments):
    return [reason.code for reason in case.check(action, arguments).reasons if reason.blocks]


def facts(case, key):
    return [(r.value, r.status, r.origin, r.issue) for r in case.state().find("fact") if r.declared and r.key == key]


@pytest.mark.parametrize("data", [TOML.encode(), TOML.replace("\n", "\r\n").encode("utf-8-sig")])
def test_toml_and_python_give_the_same_profile(tmp_path, data):
    (tmp_path / "profile.toml").write_bytes(data)
    with casefacts.open(":memory:", profile=tmp_path / "profile.toml") as ledger:
        assert ledger.profile == Profile(
            policy="returns-v7",
            ids={"order": r"SO-\d{4}"},
            max_age={"order status": timedelta(minutes=15)},
            tools={
                "get_order": {"keep": ["order_id", "status"]},
                "refund": {"completes": {"status": ["succeeded", "pending"], "live": "true", "code": "0"}},
            },
        )


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("tools.a.kep = []", "tools.a.kep: there is no such setting here; did you mean keep?"),
        ("tool.a.keep = []", "did you mean tools?"),
        ("self = 1", "self: there is no such setting"),
        ("tools.a.keep = 'status'", "tools.a.keep: Input should be a valid list"),
        ("tools.a.keep = ['$.items[0]']", "tools.a.keep.0: '$.items[0]' is no path; write keys with dots"),
        ("tools.a.owner = 'customer. id'", "tools.a.owner: 'customer. id' is no path"),
        ("max_age.eta = 'soon'", "max_age.eta: 'soon' is no duration"),
        ("max_age.eta = 15", '15 is no duration; write a number and s, m, h or d, such as "15m"'),
        ("ids.order = 'SO-('", "ids.order: 'SO-(' is no regular expression"),
        ("ids.order = 'x*'", "matches empty text"),
        ("ids.order = '(?i)so-1'", "write (?i:...) around it"),
        ("ids.order = '^SO-1$'", "leave out ^ and $"),
        ("tools.a.completes = { refund.status = 'ok' }", "a path with dots needs quotes"),
        ("tools.a.completes = { status = [] }", "tools.a.completes.status: it lists no value"),
        ("tools.a.approves = { action = 'refund' }", "tools.a.approves.when: Field required"),
        ("tools.a.approves = { action = 'refund', when = {} }", "every result would count"),
        ("tools.a.approves = { action = 'b', when = { c = 1 }, reason = 'd' }", "reason is only for revokes"),
        ("tools.a = { repeatable = true, once_per = ['id'] }", "tools.a: repeatable and once_per contradict"),
        ("tools.a = { reads = true, needs_approval = true }", "a tool that only reads"),
        ("policy = 'v7'\n[tools.a", "end of document"),
        ("policy = 'café'", "it is not UTF-8 text"),
        ("", "it has no settings"),
        (None, "No such file"),
    ],
)
def test_a_mistake_gets_one_line_with_its_place(tmp_path, text, error):
    path = tmp_path / "profile.toml"
    if text is not None:
        path.write_bytes(text.encode("cp1252"))
    with pytest.raises(casefacts.InputError) as raised:
        Profile.load(path)
    (line,) = str(raised.value).splitlines()
    assert line.startswith(f"{path}: ")
    assert error in line


def test_a_mistake_in_python_is_an_input_error_too():
    with pytest.raises(casefacts.InputError, match=r"^profile: tools\.a\.exat: .* did you mean exact\?$"):
        Profile(tools={"a": {"exat": True}})
    with pytest.raises(casefacts.InputError, match="profile must be a Profile or the path of one"):
        casefacts.open(":memory:", profile={"tools": {}})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_forty_fields_trim_to_five_and_the_original_can_be_recalled(dialect):
    case = case_with(get_order={"keep": KEEP})
    call, result = tool("get_order", ASK, ORDER, dialect)
    handle = case.add(call, result)[-1]
    messages = case.packet().messages
    check(messages, dialect)
    assert len(ORDER) == 40
    assert json.loads(text_of(messages[-1])) == {**{key: ORDER[key] for key in KEEP}, "_fields_left_out": 35}
    assert tokens(messages[-1:]) <= 0.15 * tokens([result])
    assert json.loads(case.recall(handle).text) == ORDER
    assert "NL4820017733905" in case.recall(query="tracking number").text


def test_a_trimmed_result_is_the_same_after_a_restart(tmp_path):
    profile = Profile(tools={"get_order": {"keep": KEEP}})
    with casefacts.open(tmp_path / "cases.db", profile=profile) as ledger:
        ledger.case("a").add(user("Where is it?"), *tool("get_order", ASK, ORDER))
        before = ledger.case("a").packet().messages
    with casefacts.open(tmp_path / "cases.db", profile=profile) as ledger:
        ledger.case("a").add(agent("It has arrived."), user("Thanks."))
        assert ledger.case("a").packet().messages[:3] == before
    assert "WH-EAST-03" not in flatten(before)


@pytest.mark.parametrize(
    ("result", "keep", "shown"),
    [
        ('{"total": 249.50, "bin": 1}', ["total"], '{"total":249.50,"_fields_left_out":1}'),
        ({"to": {"city": "Köln", "zip": "50667"}}, ["to"], '{"to":{"city":"Köln","zip":"50667"}}'),
        ({"items": [{"n": 1, "m": 2}, {"n": 3}]}, ["items.n"], '{"items":[{"n":1},{"n":3}],"_fields_left_out":1}'),
        ({"v": {"a": {"n": 1, "m": 2}}}, ["v.*.n"], '{"v":{"a":{"n":1}},"_fields_left_out":1}'),
        ([{"n": 1, "m": 2}, {"n": 3, "m": 4}], ["n"], '[{"n":1},{"n":3}]\n[2 fields left out.]'),
    ],
)
def test_paths(result, keep, shown):
    assert read_as(result, keep) == shown


@pytest.mark.parametrize(
    "result",
    [
        '{"order_id": "SO-1042", "error": "The order system is down", "retry_after": 30}',
        '{"status": "error", "message": "No such order"}',
        '{"order_id": "SO-1042", "errors": [{"code": "locked"}]}',
        "Error: order not found",
        '{"moved_to": "the archive"}',
    ],
)
def test_an_error_or_an_unforeseen_result_is_never_trimmed(result):
    assert read_as(result, KEEP) == result


def test_a_result_marked_as_an_error_is_never_trimmed():
    case = case_with(get_order={"keep": KEEP})
    call, result = tool("get_order", ASK, {**ASK, "hint": "Ask again later"}, "anthropic")
    result["content"][0]["is_error"] = True
    case.add(call, result)
    assert "Ask again later" in text_of(case.packet().messages[-1])


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("result", "error"),
    [
        ({**ORDER, "customer_id": "cus_8"}, "belongs to another customer"),
        ({**ORDER, "tenant_id": "globex"}, "belongs to another tenant"),
        ([ORDER, {**ORDER, "customer_id": "cus_8"}], "belongs to another customer"),
        ({**ORDER, "customer_id": "cus_8", "error": "locked"}, "belongs to another customer"),
        ([ORDER, {**ORDER, "customer_id": None}], "has no customer_id, so its customer cannot be checked"),
        ({"city": "Springfield"}, "has no customer_id, so its customer cannot be checked"),
        ("It went to Springfield.", "has no customer_id, so its customer cannot be checked"),
    ],
)
def test_someone_elses_result_is_refused_before_it_is_stored(tmp_path, dialect, result, error):
    profile = Profile(tools={"get_order": {"owner": "customer_id", "tenant": "tenant_id"}})
    with casefacts.open(tmp_path / "cases.db", profile=profile) as ledger:
        case = ledger.case("a", tenant="acme", customer="cus_7")
        case.add(user("Where is it?"))
        before = case.state().to_dict()
        with pytest.raises(casefacts.ScopeError) as raised:
            case.add(*tool("get_order", ASK, result, dialect))
        assert str(raised.value) == f"the result of get_order {error}"
        assert case.state().to_dict() == before
        assert "Springfield" not in flatten(case.packet().messages) + case.recall(query="city went").text
        assert not any(b"Springfield" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    "result",
    [{"data": [ORDER]}, {"data": [], "url": "/v1/orders"}, {"ok": True, "count": 0}, [], {}, "Error: order not found"],
)
def test_ones_own_result_an_empty_one_and_an_error_are_let_in(result):
    case = case_with(list_orders={"owner": "data.customer_id", "tenant": "data.tenant_id"})
    messages = tool("list_orders", {}, result)
    case.add(*messages)
    assert case.packet().messages[-1] == messages[-1]


def test_an_owned_result_needs_a_customer():
    with pytest.raises(casefacts.ScopeError, match="pass customer="):
        case_with(customer=None, get_order={"owner": "customer_id"}).add(*tool("get_order", ASK, ORDER))


def test_a_mapped_fact_is_updated_by_its_source_and_disputed_by_another():
    case = case_with(
        get_order={"facts": {"delivery": "status"}, "source": "warehouse"},
        get_parcel={"facts": {"delivery": "parcel.state"}, "issue": "parcel.for"},
    )
    case.add(*tool("get_order", ASK, {"status": "packed"}), *tool("get_order", ASK, {"status": "shipped"}))
    assert [fact[:2] for fact in facts(case, "delivery")] == [("packed", "superseded"), ("shipped", "current")]
    case.add(*tool("get_parcel", {"tracking": "NL48"}, {"parcel": {"for": "SO-1042", "state": "lost"}}))
    assert facts(case, "delivery")[1:] == [
        ("shipped", "disputed", "warehouse", "SO-1042"),
        ("lost", "disputed", "get_parcel", "SO-1042"),
    ]


def test_a_failed_lookup_takes_the_old_value_away():
    case = case_with(get_order={"facts": {"arrival": "eta"}})
    case.add(*tool("get_order", ASK, {"eta": "2026-03-09"}), *tool("get_order", ASK, "Error: service unavailable"))
    case.add(*filler(30), user("When will it come?"))
    text = flatten(case.packet(600).messages)
    assert "arrival: cannot confirm" in text
    assert "2026-03-09" not in text


def test_a_mapped_approval_allows_its_action_until_it_is_revoked():
    case = case_with(Profile(policy="v7", tools={"review": REVIEW, "refund": {"needs_approval": True}}))
    assert blocks(case, "refund", REFUND) == ["no_approval"]
    case.add(*tool("review", ASK, APPROVAL))
    (record,) = case.state().find("commitment")
    assert (record.author, record.evidence, record.policy, record.issue) == ("Dana", "RV-71", "v7", "SO-1042")
    assert blocks(case, "refund", REFUND) == []
    assert blocks(case, "refund", {**REFUND, "amount": "300"}) == ["no_approval"]
    case.add(*tool("review", ASK, {"decision": "undone", "review": "RV-99"}))
    assert blocks(case, "refund", REFUND) == []
    case.add(*tool("review", ASK, {"decision": "undone", "review": "RV-71", "comment": "no receipt"}))
    case.add(*tool("review", ASK, APPROVAL))
    assert blocks(case, "refund", REFUND) == ["revoked"]
    assert "was revoked: no receipt" in str(case.check("refund", REFUND))


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("review", {**APPROVAL, "decision": "approved"}),
        ("review", {**APPROVAL, "limit": None}),
        ("review", {**APPROVAL, "error": "not signed"}),
        ("review", {"comment": json.dumps(APPROVAL)}),
        ("another_tool", {**APPROVAL, "decision": "approved"}),
    ],
)
def test_nothing_else_approves(name, result):
    case = case_with(review=REVIEW, refund={"needs_approval": True})
    case.add(*tool(name, ASK, result))
    assert blocks(case, "refund", REFUND) == ["no_approval"]


@pytest.mark.parametrize(
    ("result", "status", "then"),
    [
        ({"stage": "S9"}, "done", ["already_done"]),
        ({"stage": "S1", "ok": True}, "stated", ["already_done"]),
        ({"error": "card expired"}, "failed", []),
    ],
)
def test_completes_says_when_an_action_is_done(result, status, then):
    case = case_with(refund={"completes": {"stage": "S9"}})
    case.add(*tool("refund", REFUND, result))
    assert [record.status for record in case.state().find(type="call")] == [status]
    assert blocks(case, "refund", REFUND) == then


def test_recheck_wants_a_reading_within_its_age():
    now = [0]
    tools = {"get_order": {"facts": {"state": "status"}}, "refund": {"recheck": ["state"]}}
    case = case_with(Profile(max_age={"state": "15m"}, tools=tools), clock=lambda: now[0])
    assert blocks(case, "refund", REFUND) == ["stale"]
    case.add(*tool("get_order", ASK, ORDER), agent("Shall I?"), user("Yes."))
    now[0] = 900
    assert blocks(case, "refund", REFUND) == []
    now[0] = 901
    assert blocks(case, "refund", REFUND) == ["stale"]


def test_recheck_with_no_age_wants_a_reading_in_this_turn():
    case = case_with(get_order={"facts": {"state": "status"}}, refund={"recheck": ["state"]})
    case.add(*tool("get_order", ASK, ORDER))
    assert blocks(case, "refund", REFUND) == []
    case.add(agent("Shall I?"), user("Yes."))
    assert blocks(case, "refund", REFUND) == ["stale"]


@pytest.mark.parametrize(
    ("rules", "same", "altered"),
    [
        ({}, ["already_done"], []),
        ({"once_per": ["order_id"]}, ["already_done"], ["already_done"]),
        ({"repeatable": True}, [], []),
        ({"repeatable": True, "exact": True}, [], ["not_in_case"]),
        ({"reads": True}, [], []),
    ],
)
def test_what_may_follow_a_call(rules, same, altered):
    case = case_with(refund=rules)
    case.add(*tool("refund", REFUND, {"status": "succeeded"}))
    assert (blocks(case, "refund", REFUND), blocks(case, "refund", {**REFUND, "amount": 250})) == (same, altered)


@pytest.mark.parametrize(("rules", "expected"), [({}, []), ({"reads": False}, ["hold"])])
def test_reads_outranks_a_tools_name(rules, expected):
    case = case_with(get_label=rules)
    case.place_hold("Fraud review")
    assert blocks(case, "get_label", ASK) == expected


def test_a_custom_id_is_found_and_labelled():
    case = case_with(Profile(ids={"locker": "(?i:[a-z]{3}~[a-z]{3})"}))
    case.add(agent("Go on."), user("The parcel is waiting in Fox~den, says firefox~denial."))
    assert [record.value for record in case.state().find(type="id") if record.key == "locker"] == ["Fox~den"]


@pytest.mark.parametrize(
    ("name", "lookup", "found", "action", "arguments", "result"),
    [
        (
            "retail", "get_order_details", {"order_id": "#W1234567", "user_id": "7001", "status": "pending"},
            "cancel_pending_order", {"order_id": "#W1234567"},
            {"order_id": "#W1234567", "user_id": "7001", "status": "cancelled"},
        ),
        (
            "stripe", "retrieve_charge",
            {"id": "ch_3Abc45678", "customer": "7001", "amount": 24950, "amount_refunded": 0, "status": "succeeded"},
            "create_refund", {"charge": "ch_3Abc45678", "amount": 24950},
            {"id": "re_3Def45678", "charge": "ch_3Abc45678", "status": "succeeded", "failure_reason": None},
        ),
        (
            "shopify", "get_order", {"order": {"id": 5550123, "customer": {"id": 7001}, "financial_status": "paid"}},
            "create_refund", {"order_id": 5550123, "amount": "249.50"},
            {"refund": {"id": 8880123, "order_id": 5550123, "transactions": [{"status": "success"}]}},
        ),
    ],
)  # fmt: skip
def test_an_example_guards_its_action(name, lookup, found, action, arguments, result):
    key, issue = next(iter(arguments.items()))
    with pytest.raises(casefacts.ScopeError, match="another customer"):
        case_with(Profile.example(name), "7002").add(*tool(lookup, {key: issue}, found))
    case = case_with(Profile.example(name), "7001")
    case.commit("As asked", by="Dana", action=action, issue=issue)
    assert blocks(case, action, arguments) == ["stale"]
    case.add(*tool(lookup, {key: issue}, found))
    assert str(case.check(action, arguments)) == "Allowed."
    case.add(*tool(action, arguments, result))
    assert [record.status for record in case.state().find("commitment")] == ["fulfilled"]
    assert "already_done" in blocks(case, action, arguments)


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(casefacts.InputError, match="there are retail, shopify, stripe"):
        Profile.example("square")


def test_the_command_prints_an_example_and_checks_a_file(tmp_path):
    path = tmp_path / "profile.toml"
    path.write_text(run("profile", "example", "stripe").stdout)
    assert Profile.load(path) == Profile.example("stripe")
    assert run("profile", "check", path).stdout == f"{path}: valid, with rules for 5 tools.\n"
    path.write_text("[tools.a]\nkep = []")
    result = run("profile", "check", path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == f"casefacts: {path}: tools.a.kep: there is no such setting here; did you mean keep?\n"


def test_a_suggested_profile_keeps_what_was_used_and_pack_applies_it(tmp_path):
    chats, path = tmp_path / "chats", tmp_path / "profile.toml"
    chats.mkdir()
    messages = [user("Where is it?"), *tool("get_order", ASK, ORDER), agent("See NL4820017733905."), user("Thanks.")]
    (chats / "one.json").write_text(json.dumps(messages))
    (chats / ".DS_Store").write_bytes(b"\0\xff")
    path.write_text(run("profile", "suggest", chats).stdout)
    rules = tomllib.loads(path.read_text())["tools"]["get_order"]
    assert {"tracking_number", "status", "total"} <= set(rules["keep"])
    assert rules["issue"] == "order_id"
    shown = json.loads(run("pack", chats / "one.json", "--profile", path, "--json").stdout)[2]["content"]
    assert "NL4820017733905" in shown
    assert "WH-EAST-03" not in shown


def test_suggest_says_when_there_is_nothing_to_go_by(tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(filler(1)))
    result = run("profile", "suggest", tmp_path / "chat.json")
    assert result.returncode == 2
    assert "no tool result in JSON" in result.stderr
