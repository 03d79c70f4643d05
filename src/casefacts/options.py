"""What the public calls share: checks on their arguments, and their async forms."""

import hashlib
import json
import os
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from casefacts.errors import InputError, shown
from casefacts.packet.prompt import Layout, Order
from casefacts.wire.tools import RECALL

if TYPE_CHECKING:
    from casefacts.profile.model import Profile

DEFAULT_BUDGET = 16_000
P = ParamSpec("P")
T = TypeVar("T")


def order_for(
    budget: int,
    layout: Layout,
    *,
    model: object = None,
    system: object = None,
    tools: Sequence[object] | None = None,
    notes: bool = False,
    rebuild: bool = False,
    stateless: bool = False,
) -> Order:
    if isinstance(budget, bool) or not isinstance(budget, int) or budget <= 0:
        raise InputError(f"budget must be a positive whole number of tokens, not {shown(budget)}")
    if layout not in ("append", "top"):
        raise InputError(f'layout must be "append" or "top", not {shown(layout)}')
    refuse_model(model)
    context, recall = "", False
    if system or tools or notes:
        described = json.dumps([system, tools, notes], default=str, sort_keys=True)
        context = hashlib.blake2b(described.encode(), digest_size=8).hexdigest()
        recall = f'"name": "{RECALL}"' in described
    return Order(budget, layout, recall, context, rebuild, stateless, notes)


def refuse_model(model: object) -> None:
    if model is not None:
        raise InputError("this release builds every packet without a model: leave out model=")


def profile_of(profile: object) -> "Profile | None":
    if profile is None:
        return None
    from casefacts.profile.model import Profile

    if not isinstance(profile, Profile | str | os.PathLike):
        raise InputError(f"profile must be a Profile or the path of one, not {shown(profile)}")
    return profile if isinstance(profile, Profile) else Profile.load(profile)


def name_of(what: str, value: object) -> str:
    """An id as it is stored. Whole numbers are welcome, since ticket ids often are."""
    text = str(value) if type(value) is int else value
    if not isinstance(text, str) or not text.strip() or len(text) > 255 or not text.isprintable():
        raise InputError(f"{what} must be 1 to 255 printable characters, not {shown(value)}")
    return text


def optional_name(what: str, value: object) -> str | None:
    return None if value is None else name_of(what, value)


def seconds_of(at: object, what: str = "at") -> float:
    if not isinstance(at, datetime) or at.utcoffset() is None:
        raise InputError(f"{what} must be a datetime with a time zone, such as datetime.now(UTC), not {shown(at)}")
    return at.timestamp()


def in_thread(call: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The async form of a call: the same code, run off the event loop."""

    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        import asyncio  # already loaded wherever this runs, and slow to load elsewhere

        return await asyncio.to_thread(call, *args, **kwargs)

    update_wrapper(run, call)
    run.__name__ = f"a{call.__name__}"
    return run
