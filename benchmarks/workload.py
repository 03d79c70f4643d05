"""Made-up support talk for benchmarks: seeded, varied, and with the values, holds and corrections of the real thing."""

import random
from collections.abc import Iterator

THINGS = [
    "kettle", "bookshelf", "monitor", "jacket", "blender", "tent", "desk lamp", "rucksack", "printer", "saucepan set",
    "rug", "bicycle pump", "headset", "mattress", "drill", "pushchair", "camera strap", "toaster", "wardrobe",
]  # fmt: skip
STREETS = ["Orchard Road", "Mill Lane", "Station Street", "Quayside Drive", "Beacon Avenue", "Chapel Close"]
CUSTOMER = [
    "The {thing} from order {order} turned up with a dent in one corner.",
    "I was charged {amount} for it on {day} March.",
    "Is the {thing} covered by the same warranty as everything else?",
    "My neighbour has the older {thing} and says it has lasted for years.",
    "How long does a replacement usually take to arrive?",
    "The packaging looked as though it had been opened and taped up again.",
    "I have tried the steps in the leaflet twice with no luck.",
    "Could you check whether the {thing} is back in stock?",
    "It was meant as a present, so the timing is a little awkward.",
    "What happens if nobody is at home when the driver calls?",
]
AGENT = [
    "I'm sorry about the trouble with the {thing}, and thank you for the detail.",
    "Order {order} shows a payment of {amount}, taken on {day} March.",
    "Replacements normally leave the warehouse within a few working days of the return being scanned.",
    "The warranty covers faults in materials and workmanship, though not accidental damage.",
    "If nobody answers, the driver leaves a card and tries again on the next round.",
    "A photo of the damage and of the outer box helps our team to assess it quickly.",
    "Stock levels change through the day, so the product page is the best guide.",
    "Is there anything else about the {thing} that I can look into for you?",
]


def _text(rng: random.Random, sentences: list[str], length: int, opening: str = "") -> str:
    fill = {
        "thing": rng.choice(THINGS),
        "order": f"SO-{rng.randrange(10**5, 10**6)}",
        "amount": f"${rng.randrange(5, 900)}.{rng.randrange(100):02}",
        "day": rng.randrange(1, 29),
    }
    text = opening
    for sentence in rng.sample(sentences, len(sentences)):
        if len(text) >= length - 30:
            break
        text = f"{text} {sentence.format(**fill)}".strip()
    return text


def turns(seed: int = 0) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
    """A customer's message of about 200 characters and a reply of about 300, without end."""
    rng = random.Random(seed)
    number = 0
    while True:
        number += 1
        address = f"{rng.randrange(1, 300)} {rng.choice(STREETS)}"
        opening = {
            10: f"Please don't ship order HO-{number:05} until I say so.",
            30: f"The delivery address is {address}.",
            31: f"Sorry, that's my old address. It should be {address}.",
        }.get(number % 50, "")
        yield (
            {"role": "user", "content": _text(rng, CUSTOMER, 200, opening)},
            {"role": "assistant", "content": _text(rng, AGENT, 300)},
        )
