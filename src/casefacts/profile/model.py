"""The profile's schema. pydantic is slow to import, so only those who use a profile load this."""

import os
import re
import tomllib
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from casefacts.errors import InputError, explain, shown

EXAMPLES = Path(__file__).with_name("examples")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _path(path: str) -> str:
    if not all(key and key == key.strip() for key in path.split(".")) or path.startswith("$") or "[" in path:
        raise ValueError(f"{path!r} is no path; write keys with dots between them, such as items.price")
    return path


def _duration(value: object) -> timedelta:
    """A bare number is refused, since 15 is as likely to mean minutes as seconds."""
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    if not isinstance(value, str) or not (match := re.fullmatch(r"(\d{1,6}) ?([smhd])", value)):
        raise ValueError(f'{shown(value)} is no duration; write a number and s, m, h or d, such as "15m"')
    return timedelta(seconds=int(match[1]) * _UNITS[match[2]])


def _pattern(pattern: str) -> str:
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    if compiled.fullmatch(""):
        raise ValueError(f"{pattern!r} matches empty text")
    # It is searched for inside a sentence, as part of a larger expression.
    if flags := re.match(r"\(\?([a-zA-Z]+)\)", pattern):
        raise ValueError(f"{pattern!r} has flags for the whole expression; write (?{flags[1]}:...) around it")
    if pattern.startswith("^") or re.search(r"(?<!\\)\$\Z", pattern):
        raise ValueError(f"{pattern!r} would miss an id inside a sentence; leave out ^ and $")
    return pattern


def _choices(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('a path with dots needs quotes here, as in { "refund.status" = "success" }')
    listed = value if isinstance(value, list | tuple) else [value]
    if not listed:
        raise ValueError("it lists no value, so no result would count")
    return [str(item).lower() if isinstance(item, bool | int) else item for item in listed]


FieldPath = Annotated[str, AfterValidator(_path)]
Condition = dict[FieldPath, Annotated[list[str], BeforeValidator(_choices)]]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Decision(_Section):
    """A result that approves an action, or takes an approval back."""

    action: str
    when: Condition
    by: FieldPath | None = None  # who decided
    reference: FieldPath | None = None
    reason: FieldPath | None = None
    arguments: dict[str, FieldPath] = {}  # the action's arguments that the approval fixes

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not self.when:
            raise ValueError("when is empty, so every result would count")
        return self


class ToolRules(_Section):
    # Its result.
    keep: list[FieldPath] = []
    facts: dict[str, FieldPath] = {}
    source: str | None = None
    issue: FieldPath | None = None
    owner: FieldPath | None = None
    tenant: FieldPath | None = None
    approves: Decision | None = None
    revokes: Decision | None = None
    completes: Condition = {}
    # Its calls.
    reads: bool | None = None
    needs_approval: bool = False
    recheck: list[str] = []
    once_per: list[str] = []
    repeatable: bool = False
    exact: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.repeatable and self.once_per:
            raise ValueError("repeatable and once_per contradict each other")
        if (self.approves and self.approves.reason) or (self.revokes and self.revokes.arguments):
            raise ValueError("reason is only for revokes, and arguments only for approves")
        if self.reads and (self.needs_approval or self.recheck or self.once_per or self.completes):
            raise ValueError("a tool that only reads has no approval, recheck, once_per or completes")
        return self

    @property
    def only_reads(self) -> bool | None:
        """None leaves it to the tool's name."""
        acts = self.needs_approval or self.recheck or self.once_per or self.completes
        return False if acts else self.reads


class Profile(_Section):
    """docs/profile.md describes each setting. Nested ones can be given as plain dicts."""

    policy: str | None = None
    ids: dict[str, Annotated[str, AfterValidator(_pattern)]] = {}
    max_age: dict[str, Annotated[timedelta, BeforeValidator(_duration)]] = {}
    tools: dict[str, ToolRules] = {}

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            known = [*Profile.model_fields, *ToolRules.model_fields, *Decision.model_fields]
            raise InputError(f"profile: {explain(error, known)}") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            if not (settings := tomllib.loads(Path(path).read_text("utf-8-sig"))):
                raise InputError("it has no settings")  # as a failed export leaves it, with every rule silently gone
            return cls(**settings)
        except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, InputError) as error:
            cause = (
                "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else getattr(error, "strerror", error)
            )
            raise InputError(f"{path}: {str(cause).removeprefix('profile: ')}") from None

    @classmethod
    def example(cls, name: str) -> Self:
        """One of the profiles that come with casefacts: retail, shopify or stripe."""
        names = sorted(path.stem for path in EXAMPLES.glob("*.toml"))
        if name not in names:
            raise InputError(f"there is no example profile {shown(name)}; there are {', '.join(names)}")
        return cls.load(EXAMPLES / f"{name}.toml")
