"""`compact`: one history in, one request out, with nothing stored."""

import logging
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from casefacts.history import History
from casefacts.options import DEFAULT_BUDGET, in_thread, order_for, profile_of
from casefacts.packet.meter import Counter, Meter
from casefacts.packet.prompt import Layout, Prompt
from casefacts.packet.report import Packet, report
from casefacts.wire.intake import arrivals, history_of

if TYPE_CHECKING:
    from casefacts.profile.model import Profile

log = logging.getLogger("casefacts")


def compact(
    messages: Iterable[object],
    budget: int = DEFAULT_BUDGET,
    model: None = None,
    *,
    layout: Layout = "append",
    profile: "Profile | str | os.PathLike[str] | None" = None,
    counter: Counter | None = None,
) -> list[Any]:
    """The conversation within `budget` tokens, in the dialect given. One that already fits comes back unchanged."""
    packet = pack(messages, budget, model, layout=layout, profile=profile, counter=counter)
    if packet.overrun:
        log.warning(
            "the request is %d tokens over its budget: signed reasoning and tool definitions must stay whole",
            packet.overrun,
        )
    return packet.messages


acompact = in_thread(compact)


def pack(
    messages: Iterable[object],
    budget: int,
    model: None = None,
    *,
    layout: Layout = "append",
    profile: "Profile | str | os.PathLike[str] | None" = None,
    counter: Counter | None = None,
) -> Packet:
    order = order_for(budget, layout, model=model, stateless=True)
    arrived = arrivals(history_of(messages) if isinstance(messages, dict) and "role" not in messages else messages)
    history = History(profile_of(profile))
    prompt = Prompt(history, Meter(counter))
    replies = _signed_replies([arrival.raw for arrival in arrived])
    for number, arrival in enumerate(arrived):
        if number in replies and history.turn and not history.thread.unsettled:
            prompt.next(order, 0, [])
            history.head -= 1  # nothing is stored, so the numbers stay those of the messages
        history.append(arrival, 0)
    if arrived:
        prompt.next(order, 0, [])
    return report(prompt, budget)


def _signed_replies(raws: list[dict[str, Any]]) -> set[int]:
    """Where the model was called in an open tool loop that carries Anthropic's thinking.

    That thinking is valid only after the very request that produced it. So those requests are built again, in order,
    and come out as they did when `compact` was given the shorter history.
    """
    replies, signed = set(), False
    for number in range(len(raws) - 1, 0, -1):
        content = raws[number].get("content")
        kinds = (
            {str(block.get("type")) for block in content if isinstance(block, dict)}
            if isinstance(content, list)
            else set()
        )
        if raws[number].get("role") == "user" and "tool_result" not in kinds:
            break
        signed |= "thinking" in kinds or "redacted_thinking" in kinds
        if raws[number].get("role") == "assistant" != raws[number - 1].get("role"):
            replies.add(number)
    return replies if signed else set()


def history_from(messages: Iterable[object]) -> History:
    history = History()
    for arrival in arrivals(messages):
        history.append(arrival, 0)
    return history
