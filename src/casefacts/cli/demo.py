"""Runs the demo's conversation through a real case, turn by turn, and compares two ways to fit it into a budget."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

import casefacts
from casefacts.cli import demo_case, terminal
from casefacts.packet.meter import Meter
from casefacts.wire.message import parse

BUDGET = 500


def run() -> None:
    history = demo_case.messages()
    with casefacts.open(":memory:") as ledger:
        case = ledger.case("demo")
        for message in history:
            case.add(message)
            if message["role"] != "assistant":  # the model would be called here
                packet = case.packet(budget=BUDGET)
    starts = [number for number, message in enumerate(history) if message["role"] == "user"]
    window = next(history[start:] for start in starts if _tokens(history[start:]) <= BUDGET)
    sides = {"Recent turns that fit": window, "casefacts": packet.messages}
    texts = [terminal.as_text(messages) for messages in sides.values()]

    console = Console(highlight=False, markup=False)
    console.print(f"A refund case of {len(starts)} turns and {_tokens(history)} tokens must fit into {BUDGET}.\n")
    requests = Table(expand=True)
    for name, messages in sides.items():
        requests.add_column(f"{name}: {_tokens(messages)} tokens", ratio=1, overflow="fold")
    requests.add_row(*(_highlighted(text) for text in texts))
    console.print(requests)

    verdicts = Table("The last question needs", *sides)
    for name, words in demo_case.NEEDS.items():
        verdicts.add_row(name, *(Text("kept", "green") if words in text else Text("lost", "red") for text in texts))
    console.print(verdicts)
    tokens = packet.tokens
    console.print(
        f"Packet tokens: facts {tokens.facts}, summary {tokens.summary}, turns {tokens.turns}. No model was called."
    )


def _tokens(messages: list[Any]) -> int:
    return Meter().conversation([parse(message) for message in messages])


def _highlighted(text: str) -> Text:
    styled = Text(text.replace("\n\n[", "\n[").replace("[user]\n", "[user] ").replace("[assistant]\n", "[assistant] "))
    styled.highlight_words(demo_case.NEEDS.values(), "bold green")
    return styled
