"""The block's lines for what the application has declared, mapped or fetched."""

from datetime import UTC, datetime

from casefacts.desk.view import View
from casefacts.history import History
from casefacts.packet.notes import clean
from casefacts.packet.terms import Line
from casefacts.packet.updates import CANNOT_CONFIRM
from casefacts.records import readings
from casefacts.records.record import Change, Record

_TASKS = {"question": "question"}
_OUTCOMES = {"unknown": "started, outcome unknown, do not repeat", "done": "done", "failed": "failed"}
_CONSTRAINTS = {"instruction": "standing instruction"}
_REVERSALS = 3  # the newest are as binding as a live approval, since the customer may still be counting on them


def lines(view: View, now: float, notes: bool) -> list[Line]:
    history = view.history
    found = [Line("customer", f"authenticated customer: {clean(history.customer)}")] if history.customer else []
    if history.profile and history.profile.policy:
        found.append(Line("policy", f"policy in force: {clean(history.profile.policy)}", quiet=True))
    found += [line for key, issue in history.fold.readings if (line := _fact(history, key, issue, now))]
    declared = list(view.declared())
    revoked = sorted((one for one in declared if one.status == "revoked"), key=lambda one: one.history[-1].at)
    for record in declared:
        if record.kind == "commitment":
            found.append(_commitment(history, record, record in revoked[-_REVERSALS:]))
        elif record.type == "document" and record.turn == history.turn:
            found.append(Line(f"source {record.key}", _document(record), shrinks=True))
        elif record.type == "note" and notes:
            found.append(_line(record, f'internal note{_by(record.author)}: "{clean(record.value)}"', required=False))
        elif record.kind != "fact":
            found.append(_standing(record))
    return found


def when(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"


def is_stale(history: History, record: Record, now: float) -> bool:
    limit = history.profile.max_age.get(str(record.key)) if history.profile else None
    return limit is not None and now - record.at > limit.total_seconds()


def _fact(history: History, key: str, issue: str | None, now: float) -> Line | None:
    sides = readings.live(history.fold, key, issue)
    if not sides:
        return None
    if len(sides) > 1 and any(side.status == "disputed" for side in sides):
        text = f"conflict, unresolved, {clean(key)}: " + "; ".join(_side(history, side, now) for side in sides)
    elif len(sides) > 1:
        text = f"{clean(key)}: " + "; ".join(_side(history, side, now) for side in sides)
    else:
        text = f"{clean(key)}: {_value(history, sides[0], now)}"
    # What a tool has just returned is in the turns already, and a long case can look up any number of things.
    routine = all(side.by == "tool" and side.status == "current" and not is_stale(history, side, now) for side in sides)
    required = any(side.by == "application" or side.status == "disputed" for side in sides)
    return Line(f"fact {issue} {key}", text, issue, required, quiet=routine, event=sides[-1].source.event)


def _value(history: History, record: Record, now: float) -> str:
    origin = clean(record.origin or "on record")
    if record.status == "unconfirmed":
        return f"{CANNOT_CONFIRM} (the lookup{f' at {origin}' if record.origin else ''} failed, {when(record.at)})"
    details = [f"{origin}, {when(record.at)}" if record.origin else origin]
    if is_stale(history, record, now):
        details = [f"stale: {details[0]}; look it up again before relying on it"]
    old = history.fold.records.get(record.replaces or "")
    if old and old.value and not record.origin and not readings.same(old.value, record.value):
        reason = old.history[-1].reason
        details.append(f"replaces {clean(old.value)}" + (f": {clean(reason)}" if reason else ""))
    return f"{clean(record.value)} ({'; '.join(details)})"


def _side(history: History, record: Record, now: float) -> str:
    origin = clean(readings.origin_of(record))
    if record.status == "unconfirmed":
        return f"{origin} {CANNOT_CONFIRM} ({when(record.at)})"
    return f'{origin} says "{clean(record.value)}" ({when(record.at)}{", stale" * is_stale(history, record, now)})'


def _document(record: Record) -> str:
    name = clean(str(record.key))
    if record.status == "unconfirmed":
        return f"{name}: {CANNOT_CONFIRM} (the lookup failed, {when(record.at)})"
    version = f" {clean(record.policy)}" if record.policy else ""
    return f'{name}{version}, fetched for this question (data): "{clean(record.value)}"'


def _standing(record: Record) -> Line:
    value, last = clean(record.value), record.history[-1]
    closing = f" ({_step(last)})" if len(record.history) > 1 else ""
    if record.kind == "constraint" and record.status != "lifted":
        blocks = f", blocks {clean(record.action)}" if record.action else ""
        whose = "customer's " * (record.by == "customer") + _CONSTRAINTS.get(record.type, "hold")
        standing = "active" if record.status == "active" else "perhaps released since, ask"
        return _line(record, f'{whose}, {standing}{blocks}: "{value}"{_by(record.author)}', required=record.declared)
    if record.kind == "constraint":
        return _line(record, f'hold lifted: "{value}"{closing}', required=False, quiet=record.by != "customer")
    if record.type in ("reservation", "call"):  # the agent made the call, so it is no news to it
        text = f"{_OUTCOMES.get(record.status, record.status)}: {value}"
        return _line(record, text, required=record.status == "unknown", quiet=record.type == "reservation")
    noun = _TASKS.get(record.type, "request from the customer" if record.by == "customer" else "task")
    if record.status == "open":
        return _line(record, f'open {noun}: "{value}"', required=record.declared)
    return _line(record, f'{noun} {record.status}: "{value}"{closing}', required=False, quiet=record.by != "customer")


def _commitment(history: History, record: Record, just_reversed: bool) -> Line:
    """Its standing first, then every step that led there, which explains both an approval and its reversal."""
    labels = {"proposed": "proposed, not approved", "revoked": "approval revoked"}
    if record.by == "representative":
        labels["proposed"] = "promised by a human representative"
    limits = ", ".join(f"{name}={value}" for name, value in (record.arguments or {}).items())
    details = [f"allows {record.action}{f' with {limits}' if limits else ''}"] * bool(
        record.action and record.status == "approved"
    )
    details += [_step(change) for change in record.history if change.status != "stated"]
    if record.policy:
        current = history.profile.policy if history.profile else None
        details.append(
            f"under policy {record.policy}" + (f", now {current}" if current not in (None, record.policy) else "")
        )
    if record.evidence:
        details.append(f"evidence: {record.evidence}")
    what = record.value if record.by in ("application", "tool") else f'"{record.value}"'
    text = f"{labels.get(record.status, record.status)}: {what} ({'; '.join(details)})"
    live = record.status in ("proposed", "approved")
    return _line(record, clean(text), required=record.declared and (live or just_reversed))


def _step(change: Change) -> str:
    return clean(
        f"{change.status}{_by(change.author)}, {when(change.at)}" + (f": {change.reason}" if change.reason else "")
    )


def _by(author: str | None) -> str:
    return f" by {clean(author)}" if author else ""


def _line(record: Record, text: str, required: bool = True, quiet: bool = False) -> Line:
    origin = f" [from earlier case {clean(record.case)}]" if record.case else ""
    changed_in = 0 if record.case else record.history[-1].source.event
    return Line(record.id, text + origin, record.issue, required, quiet, changed_in)
