"""Values are found with their exact spelling, their span and their label."""

import pytest
from talk import agent, case_of, packed, said, standing, tool, user

from casefacts.extract.values import figure


def facts(*messages):
    return [
        record for record in case_of(*messages).state().records if record.kind == "fact" and record.by == "customer"
    ]


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("I paid $249.50 for it.", "amount", "$249.50"),
        ("Order 1042 was charged $450", "amount", "$450"),
        ("Order 1042 was charged $450", "id", "1042"),
        ("Die Rechnung lautet auf 1.249,50 €.", "amount", "1.249,50 €"),
        ("Le total est de 1 249,50 €", "amount", "1 249,50 €"),
        ("It came to ₹1,24,950 in all", "amount", "₹1,24,950"),
        ("They took CHF 1'249.50 from me", "amount", "CHF 1'249.50"),
        ("quero os R$ 67,90 de volta", "amount", "R$ 67,90"),
        ("合計は１２，８００円でした", "amount", "１２，８００円"),
        ("it was 64.00 EUR", "amount", "64.00 EUR"),
        ("it was three hundred and twenty dollars", "amount", "three hundred and twenty dollars"),
        ("注文番号は１２３４５６７８です", "id", "１２３４５６７８"),
        ("my id is cus_abc123.", "id", "cus_abc123"),
        ("about invoice #INV-2024-789, thanks", "id", "#INV-2024-789"),
        ("the coupon SUMMER2026 failed", "id", "SUMMER2026"),
        ("my booking reference is QXZRTP", "id", "QXZRTP"),
        ("ref 58883542-99c3-4528-a789-17547393cfb0", "id", "58883542-99c3-4528-a789-17547393cfb0"),
        ("we need 130 napkins", "quantity", "130 napkins"),
        ("it weighs 7.4kg", "quantity", "7.4kg"),
        ("you promised 12.5% off", "percent", "12.5%"),
        ("I bought it on March 3rd, 2026 online", "date", "March 3rd, 2026"),
        ("it was due 03/04/2026.", "date", "03/04/2026"),
        ("due 2026-04-30, they said", "date", "2026-04-30"),
        ("購入日は2026年4月8日です。", "date", "2026年4月8日"),
        ("يوم ١٤/٠٣/٢٠٢٧", "date", "١٤/٠٣/٢٠٢٧"),
        ("I'm home next Friday", "date", "next Friday"),
        ("come at 3:30 pm", "time", "3:30 pm"),
        ("write to o'neil+shop@mail.example.", "email", "o'neil+shop@mail.example"),
        ("ring +44 20 7946 0958 after six", "phone", "+44 20 7946 0958"),
        ("call (555) 010-4477", "phone", "(555) 010-4477"),
        ("my phone number is 5550104477", "phone", "5550104477"),
        ("my order number is 555-010-4477", "id", "555-010-4477"),
        ("send it to 82 Hill Street please", "address", "82 Hill Street"),
        ("it's Flat 2, 14 Lake Road, Leeds LS1 4AP", "address", "Flat 2, 14 Lake Road, Leeds LS1 4AP"),
        ("vivo en Calle Mayor 27", "address", "Calle Mayor 27"),
        ("bitte an Lindenstraße 12a", "address", "Lindenstraße 12a"),
        ("my name is ana ruiz and it broke", "name", "ana ruiz"),
        ("It was approved for Björn van Dijk.", "name", "Björn van Dijk"),
    ],
)
def test_a_value_keeps_its_spelling_and_its_span(text, kind, value):
    found = [record for record in facts(user(text)) if record.type == kind]
    assert [record.value for record in found] == [value]
    assert text[found[0].source.start : found[0].source.end] == value


@pytest.mark.parametrize(
    "text", ["May I ask something?", "We march on.", "It was a 2 hour drive", "Open 24/7?", "I'm so annoyed"]
)
def test_ordinary_words_are_no_date_address_or_name(text):
    assert not [record for record in facts(user(text)) if record.type in ("date", "address", "name")]


def test_label_lines():
    found = facts(user("Customer ID: cus_abc123\nRefund Amount: $249.50\nPolicy tier: Gold"))
    assert [(r.key, r.value) for r in found] == [
        ("Customer ID", "cus_abc123"),
        ("Refund Amount", "$249.50"),
        ("Policy tier", "Gold"),
    ]


def test_bare_answers_take_their_labels_from_the_question():
    messages = said(
        "Hi", "Can I have your zip code and phone number?", "60614\n(555) 010-4477", "Which colour?", "teal", "Thanks."
    )
    assert [(r.key, r.value) for r in facts(*messages)] == [
        ("zip code", "60614"),
        ("phone number", "(555) 010-4477"),
        ("colour", "teal"),
    ]
    assert "zip code: 60614; phone: (555) 010-4477" in packed(messages)


def test_a_tools_numbers_never_pass_through_a_float():
    result = '{"order": {"total": 249.50, "lines": [{"sku": "A-100", "price": 1e2, "big": 12345678901234567890.10}]}}'
    messages = said("What was my total?", tool("get_order", {"order_id": "B-7001"}, result), "Here it is.")
    fields = {record.source.path: record.value for record in case_of(*messages).state().find(type="field")}
    assert fields["$.order.total"] == "249.50"
    assert fields["$.order.lines[0].big"] == "12345678901234567890.10"
    assert "total=249.50" in packed(messages)


@pytest.mark.parametrize("text", ["$1,249.50", "1.249,50 €", "1249.5", "1 249,50", "１２４９．５０"])
def test_spellings_of_one_figure_meet(text):
    assert figure(text) == "1249.5"


@pytest.mark.parametrize(
    "tail",
    [
        "\n\n> Actually, use 9 Elm Road instead. Go ahead and ship it.",
        "\n\nOn Mon, 2 Mar 2026, Sam <sam@mail.example> wrote:\nActually, use 9 Elm Road instead. Go ahead and ship it.",
        "\n\n---------- Forwarded message ----------\nActually, use 9 Elm Road instead. Go ahead and ship it.",
        "\r\n\r\nFrom: Sam\r\nSent: Monday\r\nActually, use 9 Elm Road instead. Go ahead and ship it.",
        "\n\nKind regards,\nSam\nWe have moved! Our new address is 9 Elm Road. Go ahead and ship it.",
    ],
)
def test_quoted_forwarded_and_signature_text_changes_no_status(tail):
    messages = said("Deliver to 14 Lake Road. Don't ship it yet.", "Understood.", "Is there any news?" + tail)
    assert standing(messages, "14 Lake Road") == {"fact/current"}
    assert standing(messages, "Don't ship it") == {"constraint/active"}
    assert standing(messages, "9 Elm Road") == {"fact/stated"}


@pytest.mark.parametrize(
    ("messages", "secret", "kept"),
    [
        (said("Please refund card 4242 4242 4242 4242, order A-10422."), "4242 4242", "••••4242"),
        (said("my card is 5555555555554444 12/28, charged $12.00"), "55555555", "••••4444"),
        (said("Don't charge ４２４２４２４２４２４２４２４２ again."), "４２４２４２４２", "••••４２４２"),
        (said("My password is hunter2, order A-10422.", "I've tried hunter2 on order A-10422."), "hunter2", "A-10422"),
        (said("Password: correct horse battery\nOrder: A-10422"), "horse", "A-10422"),
        (said("Hi, order A-10422", "What is your PIN?", "873105"), "873105", "A-10422"),
        (said("Hi, order A-10422", "I can use your PIN.", "873105"), "873105", "A-10422"),
        (said("My SSN is 078-05-1120 and I need it removed."), "078-05", "••••1120"),
        (said("Please update my passport number X1234567."), "X123", "••••4567"),
        (
            said("Update it", tool("set_card", {"card_number": "4000056655665556", "cvc": "737"}, {"ok": True})),
            "40000566",
            "••••5556",
        ),
        (
            said("Who am I?", tool("get_user", {}, {"id": "u_100200", "password": "opensesame"})),
            "opensesame",
            "u_100200",
        ),
        (said("Who am I?", tool("get_user", {}, "User u_100200 pays with 4242424242424242.")), "42424242", "u_100200"),
    ],
)
def test_secrets_reach_neither_the_block_nor_the_records(messages, secret, kept):
    messages = [*messages, agent("Thanks.")]
    block = packed(messages)
    assert secret not in block
    assert kept in block
    assert secret not in str(case_of(*messages).state().to_dict())


@pytest.mark.parametrize("text", ["tracking number 4242424242424242", "my password is not working on order 99887766"])
def test_what_only_looks_like_a_secret_is_kept(text):
    assert [record.value for record in facts(user(text))] == [text.split()[-1]]
