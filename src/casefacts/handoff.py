"""Hand-offs between agents: a typed finding, and a digest of many reports within a budget."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from casefacts.errors import BudgetError, InputError, explain, shown
from casefacts.extract import secrets
from casefacts.language.words import fold
from casefacts.packet.estimate import estimate
from casefacts.packet.meter import Counter
from casefacts.packet.notes import clean
from casefacts.records.readings import same

KEY_FINDINGS = 5
_ARTICLE = re.compile(r"^an? |\bthe ")
_CLAIM_PART = re.compile(r"[^\W_]+|[^\w\s.,:;!?'’\"()-]")


class Finding(BaseModel):
    """One thing that an agent found, with what another needs in order to weigh it."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    claim: str = Field(min_length=1, description="What was found or measured, without the figure itself.")
    value: str | None = Field(None, description="The exact figure or answer, as the source gives it.")
    source: str | None = Field(None, description="The document, system or agent that it comes from.")
    location: str | None = Field(None, description="Where in the source: a page, a section, a URL or a record id.")
    date: datetime.date | None = Field(None, description="The date that the figure is for.")
    method: str | None = Field(None, description="How it was obtained, such as a survey, an audit or an estimate.")
    relevance: float = Field(0.5, ge=0, le=1, description="How much it bears on the task, from 0 to 1.")

    @field_validator("value", mode="before")
    @classmethod
    def _whole_numbers_are_exact(cls, value: object) -> object:
        if isinstance(value, float):
            raise ValueError(f'a float cannot hold a figure exactly; give it as text, such as "{value}"')
        if isinstance(value, Decimal):
            return format(value, "f")
        return str(value) if type(value) is int else value


@dataclass(frozen=True, slots=True)
class Digest:
    text: str
    conflicts: tuple[tuple[Finding, ...], ...]  # one claim, different values, and no dates that tell them apart
    changes: tuple[tuple[Finding, ...], ...]  # one claim with different values at different dates, oldest first
    missing: tuple[tuple[Finding, tuple[str, ...]], ...]  # each finding that lacks metadata, with what it lacks
    left_out: tuple[Finding, ...]

    def __str__(self) -> str:
        return self.text


Reports = Mapping[str, Iterable[Finding | Mapping[str, object]]] | Iterable[Finding | Mapping[str, object]]


def aggregate(reports: Reports, budget: int = 2000, *, counter: Counter | None = None) -> Digest:
    """Fit findings into `budget` tokens: the key ones first, then conflicts, then detail by source.

    `reports` is a list of findings, or a mapping from each report's name to its findings.
    """
    if type(budget) is not int or budget <= 0:
        raise InputError(f"budget must be a positive whole number of tokens, not {shown(budget)}")
    count = counter or estimate
    findings = sorted(_findings(reports), key=lambda finding: -finding.relevance)
    by_claim: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        by_claim[_words_of(finding.claim)].append(finding)
    rivals = [group for group in by_claim.values() if _differ(group)]
    conflicts = [tuple(group) for group in rivals if _conflict(group)]
    changes = [tuple(sorted(group, key=lambda one: str(one.date))) for group in rivals if not _conflict(group)]
    # A figure is never shown without those that contradict it, so whole claims are kept or dropped.
    claims = list(by_claim.values())

    def written(kept: int) -> str:
        chosen = [finding for group in claims[:kept] for finding in group]
        return _write(claims[:kept], conflicts, changes, len(findings) - len(chosen))

    low, high = min(1, len(claims)), len(claims)
    if (needed := count(written(low))) > budget:
        raise BudgetError(budget, needed)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if count(written(middle)) <= budget else (low, middle - 1)
    missing = tuple((finding, lacks) for finding in findings if (lacks := _lacks(finding)))
    left_out = tuple(finding for group in claims[low:] for finding in group)
    return Digest(written(low), tuple(conflicts), tuple(changes), missing, left_out)


def _findings(reports: Reports) -> list[Finding]:
    findings = []
    for name, report in reports.items() if isinstance(reports, Mapping) else [(None, reports)]:
        place = "" if name is None else f" of {shown(name)}"
        if isinstance(report, str | Mapping | BaseModel) or not isinstance(report, Iterable):
            raise InputError(f"the findings{place} must be a list, not {shown(report)}")
        for number, item in enumerate(report, 1):
            try:
                finding = Finding.model_validate(item)
            except ValidationError as error:
                raise InputError(f"finding {number}{place}: {explain(error, list(Finding.model_fields))}") from None
            source = finding.source or (None if name is None else str(name))
            findings.append(finding.model_copy(update={"source": source}))
    return findings


def _words_of(claim: str) -> tuple[str, ...]:
    """Small words and their order count: "before tax" is not "after tax", nor "plan A" "plan B"."""
    return tuple(_CLAIM_PART.findall(_ARTICLE.sub("", fold(claim))))


def _differ(group: list[Finding]) -> bool:
    values = {finding.value for finding in group if finding.value}
    return any(not same(*pair) for pair in combinations(values, 2))


def _conflict(group: list[Finding]) -> bool:
    return any(
        _differ([one for one in group if date is None or one.date in (date, None)])
        for date in {one.date for one in group if one.value}
    )


def _lacks(finding: Finding) -> tuple[str, ...]:
    return tuple(name for name in ("source", "location", "date", "method") if not getattr(finding, name))


def _write(
    claims: list[list[Finding]], conflicts: list[tuple[Finding, ...]], changes: list[tuple[Finding, ...]], left_out: int
) -> str:
    lines = ["## Key findings"]
    labels = {id(one): "conflict" for group in conflicts for one in group}
    labels |= {id(one): "differs by date, no conflict" for group in changes for one in group}
    for number, group in enumerate(claims):
        label = labels.get(id(group[0]))
        if number < KEY_FINDINGS or label == "conflict":
            valued = [one for one in group if one.value] or group
            sides = sorted(valued, key=lambda one: str(one.date)) if label else valued[:1]
            cited = [f"{_value(one)} ({_safe(one.source or 'no source')}, {one.date or 'no date'})" for one in sides]
            lines.append(f"- {_safe(group[0].claim)}{f' [{label}]' if label else ''}: {' vs '.join(cited).strip()}")
    by_source: dict[str, list[Finding]] = defaultdict(list)
    for finding in (finding for group in claims for finding in group):
        by_source[finding.source or "No source given"].append(finding)
    for source, own in by_source.items():
        lines += ["", f"## {_safe(source)}"]
        for one in own:
            given = [_safe(str(part)) for part in (one.date, one.location, one.method) if part]
            notes = given + [f"missing: {', '.join(_lacks(one))}"] * bool(_lacks(one))
            lines.append(f"- {_safe(one.claim)}{f': {_value(one)}' if one.value else ''} ({'; '.join(notes)})")
    return "\n".join(lines + ["", f"(Less relevant findings left out: {left_out}.)"] * bool(left_out))


def _value(finding: Finding) -> str:
    return clean(secrets.hide_field(finding.claim, finding.value or ""))


def _safe(text: str) -> str:
    return clean(secrets.hide_all(text))
