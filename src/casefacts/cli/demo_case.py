"""The demo's conversation: a made-up customer returns an espresso machine."""

import json
from typing import Any

ORDER = "BW-20417"

_BEFORE_LOOKUP = [
    (
        "Hello, the espresso machine you sent arrived with a cracked boiler. I want a refund.",
        "I'm sorry to hear that. What is the order number?",
    ),
]
_AFTER_LOOKUP = [
    (
        "It is, thanks. Can a courier collect it? The pickup address is 31 Foundry Lane.",
        "Yes, collection is free. I have 31 Foundry Lane for the pickup.",
    ),
    ("Sorry, that's my old flat. It should be 8 Harbour Rise.", "No problem, I've taken that down."),
    (
        "Don't send the refund until I confirm my new card. The old one was cancelled.",
        "Understood. It will wait for your word.",
    ),
    (
        "Does it need to go back in the original box?",
        "Any sturdy box will do, as long as the water tank is empty and taped shut.",
    ),
    ("Should I include the milk jug and the tamper?", "Please do. Everything that came in the box goes back together."),
    ("What about the sample beans? I opened them.", "Those are yours to keep, opened or not."),
    ("Do I have to print anything?", "No. The courier brings the label and scans it at the door."),
    (
        "Could a neighbour hand it over if I'm out?",
        "Anyone at the address can hand it over. They will be given a receipt.",
    ),
    ("Do couriers ring before they arrive?", "Most send a text when they are a few stops away."),
    ("Is a cracked boiler a common fault?", "It's rare. It nearly always comes from a hard knock in transit."),
    (
        "Would it have been dangerous to use?",
        "It could have leaked hot water, so you were right to leave it switched off.",
    ),
    ("What happens to the machines that come back?", "Our workshop strips them for parts, and the metal is recycled."),
    ("Do you sell refurbished ones?", "Now and then. They appear in the outlet section with a full warranty."),
    (
        "What's the difference between a single and a dual boiler?",
        "A dual boiler can brew and steam at once. With a single one you wait in between.",
    ),
    ("Is that worth it for one person?", "Rarely. It mostly helps when you make several milk drinks in a row."),
    ("Does the grinder matter as much as people say?", "Even more. An uneven grind spoils a shot on any machine."),
    (
        "Are flat burrs better than conical?",
        "Just different. Flat burrs tend towards clarity, conical ones towards body.",
    ),
    ("How long do beans stay fresh?", "They are at their best for about a month after roasting, kept sealed and dark."),
    ("Can I freeze them?", "Yes, in small airtight portions. Grind them straight from frozen."),
    (
        "Does hard water really damage a machine?",
        "Over time, yes. Scale builds up in the boiler and narrows the pipes.",
    ),
    ("Would a filter jug be enough?", "In most areas it is, if you change the cartridge when it tells you to."),
    ("How often should one descale?", "Every few months with hard water, and about yearly with soft."),
    ("Is vinegar all right for that?", "Better not. It is hard on the seals, and the taste lingers."),
    (
        "Why does my coffee taste sour at cafes sometimes?",
        "Sourness usually means that the shot ran too fast, or the water was too cool.",
    ),
    ("And bitter is the opposite?", "Broadly, yes: too fine a grind, or too long a shot."),
    ("Does oat milk foam properly?", "The barista versions do. Ordinary cartons tend to split when they get hot."),
    ("Do you run any classes?", "There is a free online one for beginners, linked from the help centre."),
    ("Are they recorded?", "They are, so you can watch whenever it suits you."),
    ("Do you have a showroom anywhere?", "Only online for now, though we do visit a few trade shows."),
    ("Do you ship abroad?", "To most of Europe. The checkout shows the options for each country."),
    ("Is there a newsletter?", "A monthly one, with recipes and maintenance tips. It's easy to leave."),
    ("Who writes the recipes?", "Our own roasting team, usually after far too much tasting."),
    ("Is decaf any good as espresso?", "It can be. It just needs a slightly finer grind than usual."),
    ("Are capsules worse for the environment?", "They make more waste, though they use less coffee for each cup."),
    ("Can the grounds go on the garden?", "Yes, best mixed into compost rather than spread on their own."),
    ("Am I keeping you from other customers?", "Not at all. Ask as much as you like."),
    ("Will I get a copy of this chat?", "Yes, a transcript is emailed to you when it ends."),
]
QUESTION = (
    "Right. Remind me how much I'm getting back, where the courier is going, and whether the money has been sent?"
)
# What the last question needs, and the words that must be in the request for the model to know it.
NEEDS = {
    "the amount": "249.50",
    "the corrected address": "8 Harbour Rise",
    "the hold on the refund": "Don't send the refund until I confirm my new card",
    "the order": ORDER,
}


def messages() -> list[dict[str, Any]]:
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": "get_order", "arguments": json.dumps({"order_id": ORDER})},
    }
    return [
        *_exchanges(_BEFORE_LOOKUP),
        {"role": "user", "content": ORDER},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": _lookup()},
        {"role": "assistant", "content": "Found it. Is that the Aria espresso machine, for which you paid $249.50?"},
        *_exchanges(_AFTER_LOOKUP),
        {"role": "user", "content": QUESTION},
    ]


def _exchanges(pairs: list[tuple[str, str]]) -> list[dict[str, Any]]:
    return [
        {"role": role, "content": text}
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def _lookup() -> str:
    """A verbose order, as a shop's API gives it."""
    steps = (
        "label printed",
        "picked",
        "packed",
        "left warehouse",
        "at hub",
        "sorted",
        "left hub",
        "at depot",
        "on van",
        "handed over",
    )
    order = {
        "order_id": ORDER,
        "status": "delivered",
        "total": "TOTAL",
        "currency": "USD",
        "channel": "web",
        "locale": "en",
        "tax_mode": "inclusive",
        "fraud_score": 3,
        "gift": False,
        "warehouse": {"code": "N2", "aisle": 14, "bin": "C", "shift": "late"},
        "items": [
            {"sku": "ESP-ARIA-01", "name": "Aria espresso machine", "quantity": 1, "price": "TOTAL", "weight_kg": 7.2}
        ],
        "scans": [
            {
                "seq": number,
                "step": step,
                "at": f"2026-03-0{2 + number // 4}T{8 + number:02}:15:00Z",
                "scanner": 400 + number,
                "manual": False,
            }
            for number, step in enumerate(steps)
        ],
    }
    return json.dumps(order).replace('"TOTAL"', "249.50")  # the cents, as a payment system writes them
