"""Building conversations for tests: short ones by hand, and long seeded ones in any dialect."""

import itertools
import json
import random

import casefacts

DIALECTS = ("chat", "anthropic", "responses")
_ids = itertools.count(1)
TOPICS = [
    "opening hours", "gift wrapping", "the mobile app", "student discounts", "recycled packaging", "the newsletter",
    "size guides", "store parking", "careers", "the loyalty scheme", "accessibility", "product reviews",
]  # fmt: skip


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def said(*lines):
    """Alternating customer and agent messages. A list among them, as from `tool`, goes in as it is."""
    messages, speaker = [], user
    for line in lines:
        if isinstance(line, list):
            messages += line
            speaker = agent
        else:
            messages.append(speaker(line))
            speaker = agent if speaker is user else user
    return messages


def tools(calls, dialect="chat"):
    """One round of parallel calls, each (name, arguments, result), followed by the results."""
    calls = [
        (f"call_{next(_ids)}", name, args, out if isinstance(out, str) else json.dumps(out))
        for name, args, out in calls
    ]
    if dialect == "anthropic":
        return [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a, _ in calls],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": i, "content": out} for i, _, _, out in calls],
            },
        ]
    if dialect == "responses":
        return [
            *({"type": "function_call", "call_id": i, "name": n, "arguments": json.dumps(a)} for i, n, a, _ in calls),
            *({"type": "function_call_output", "call_id": i, "output": out} for i, _, _, out in calls),
        ]
    made = [{"id": i, "type": "function", "function": {"name": n, "arguments": json.dumps(a)}} for i, n, a, _ in calls]
    return [
        {"role": "assistant", "content": None, "tool_calls": made},
        *({"role": "tool", "tool_call_id": i, "content": out} for i, _, _, out in calls),
    ]


def tool(name, arguments, result, dialect="chat"):
    return tools([(name, arguments, result)], dialect)


def filler(turns, start=0):
    messages = []
    for number in range(start, start + turns):
        topic = TOPICS[number % len(TOPICS)]
        messages += said(
            f"Could you tell me a little about {topic}?",
            f"Certainly. Our help pages describe {topic} in some depth, and they are kept up to date by the team.",
        )
    return messages


def case_of(*messages):
    case = casefacts.open(":memory:").case("test")
    case.add(*messages)
    return case


def standing(messages, text):
    """The kind and status of every record that holds `text`, side remarks apart."""
    records = case_of(*messages).state().records
    return {f"{record.kind}/{record.status}" for record in records if text in record.value and record.type != "remark"}


def packed(messages, budget=500, question="Where do things stand?"):
    """The first message of the request once `messages` are far in the past."""
    return casefacts.compact([*messages, *filler(30), user(question)], budget)[0]["content"]


def orders(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "order_id": f"SO-{50000 + n}",
            "item": rng.choice(TOPICS),
            "total": rng.randrange(1000, 9000) / 100,
            "status": "shipped",
        }
        for n in range(count)
    ]


def long_case(seed, dialect, turns=40):
    """A seeded conversation with tool rounds of all sizes, and the words that no packet of it may lose."""
    rng = random.Random(seed)
    old, new = (
        f"{rng.randrange(low, low + 400)} {street}" for low, street in ((1, "Cedar Road"), (500, "Albion Street"))
    )
    hold = f"Do not ship order HX-{rng.randrange(10**5, 10**6)} until I confirm"
    messages = said(
        f"The delivery address is {old}.", "Noted.", f"Sorry, I meant {new}.", "Thanks.", hold + ".", "Understood."
    )
    for number in range(turns):
        amount = f"{rng.randrange(5, 900)}.{rng.randrange(100):02}"
        kind = rng.random()
        if kind < 0.55:
            messages += filler(1, rng.randrange(100))
        elif kind < 0.7:
            messages += said(
                f"What was the charge of {rng.choice(['$', '£', '€'])}{amount} on invoice IN-{7000 + number}?",
                "It was a renewal.",
            )
        else:
            messages.append(user(f"What is the news on order SO-{50000 + rng.randrange(5)}?"))
            for _ in range(rng.randint(1, 3)):
                sizes = [rng.choice([1, 2, 5, 120]) for _ in range(rng.randint(1, 3))]
                messages += tools(
                    [("list_orders", {"page": rng.randrange(999)}, orders(size, rng.random())) for size in sizes],
                    dialect,
                )
            messages.append(agent("It has left the warehouse."))
    return [*messages, user("Where is it going, and when?")], [hold, new]


def model_is_called_after(messages, number):
    def from_the_model(message):
        return message.get("role") == "assistant" or message.get("type") in ("function_call", "reasoning")

    return not from_the_model(messages[number]) and all(map(from_the_model, messages[number + 1 : number + 2]))
