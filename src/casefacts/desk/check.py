"""Whether an action may run. What is declared or on record blocks; what is guessed from the dialogue only warns."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal

from casefacts.desk import lines
from casefacts.desk.known import Known, nearest
from casefacts.desk.verdict import Reason
from casefacts.desk.view import View
from casefacts.errors import InputError, shown
from casefacts.extract import rows
from casefacts.extract.exchange import Exchange, read_call
from casefacts.extract.holds import subject_of
from casefacts.extract.outcomes import is_rehearsal
from casefacts.extract.rows import Field
from casefacts.extract.values import MONEY_WORDS, figure, type_of
from casefacts.history import History
from casefacts.language.words import name_parts
from casefacts.packet.notes import clean
from casefacts.records import readings
from casefacts.records.record import Record
from casefacts.wire.message import Call


class Action:
    """A call that is about to be made, or one that was."""

    def __init__(self, exchange: Exchange) -> None:
        self.name, self.fields, self.issue = exchange.call.name, exchange.arguments, exchange.issue
        self.signature, self.rules = exchange.signature, exchange.rules
        self.reads = exchange.reads and not is_rehearsal(self.fields)  # the tool may ignore a dry_run argument
        self.arguments: dict[str, str] = {}
        for item in self.fields:  # a list's order does not make it another call
            listed = [*filter(None, [self.arguments.get(item.key)]), item.text]
            self.arguments[item.key] = " & ".join(sorted(" & ".join(listed).split(" & ")))

    @classmethod
    def of(cls, history: History, name: str, arguments: Mapping[str, object] | str | None) -> "Action":
        try:
            text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments or {}), default=str)
        except (TypeError, ValueError):
            text = ""
        if not isinstance(rows.load(text), dict):
            raise InputError(f"arguments must be a mapping, or the JSON of one, not {shown(arguments)}")
        return cls(read_call(Call("", name, text, "chat"), 0, history.secrets, history.profile))

    def concerns(self, issue: str | None) -> bool | None:
        """Whether the call is about this issue. None if that cannot be told, as when it names no issue at all."""
        if issue is None or any(readings.same(item.text, issue) for item in self.fields):
            return True
        return False if self.issue else None

    def within(self, limits: Mapping[str, str] | None) -> bool:
        return all(readings.same(self.arguments.get(name, ""), value) for name, value in (limits or {}).items())

    def repeats(self, arguments: Mapping[str, str], issue: str | None) -> bool:
        """Whether an earlier call of the same tool was for the same thing."""
        if self.rules and self.rules.once_per:
            return self.within({name: arguments.get(name, "") for name in self.rules.once_per})
        return bool(self.concerns(issue)) if issue and self.issue else self.is_exactly(arguments)

    def is_exactly(self, arguments: Mapping[str, str]) -> bool:
        return arguments.keys() == self.arguments.keys() and self.within(arguments)


def check(view: View, known: Known, action: Action, now: float, reserving: bool) -> list[Reason]:
    reasons = list(_arguments(view, known, action))
    if action.reads:
        return reasons
    approval, refusals = _approval(view, action)
    reasons += [*_holds(view, action), *refusals, *_repeats(view, action, approval, reserving)]
    return sorted([*reasons, *_freshness(view.history, action, now)], key=lambda reason: not reason.blocks)


def _holds(view: View, action: Action) -> Iterator[Reason]:
    said = view.history.fold.recent("customer", "hold")
    act = subject_of(" ".join(name_parts(action.name)))
    for hold in dict.fromkeys((*view.declared(), *said)):
        if hold.type != "hold" or hold.status == "lifted" or action.concerns(hold.issue) is False:
            continue
        if hold.by == "application":
            if hold.action in (None, action.name):
                yield Reason("hold", True, f'A hold is active: "{clean(hold.value)}"', hold)
        elif (
            (subject := subject_of(hold.value)) & act - {"order"}
            or not subject
            or (hold.issue and action.concerns(hold.issue))
        ):
            yield Reason("hold", False, f'The customer said: "{clean(hold.value)}"', hold)


def _approval(view: View, action: Action) -> tuple[Record | None, list[Reason]]:
    """Only a commitment that the application declared, or that a profile mapped, counts either way."""
    decided = [
        record
        for record in view.declared()
        if record.kind == "commitment" and record.declared and record.action == action.name
    ]
    decided = [record for record in decided if action.concerns(record.issue) is not False]
    live = [record for record in decided if record.status == "approved" and action.concerns(record.issue)]
    if usable := next((record for record in live if action.within(record.arguments)), None):
        return usable, []
    if live:
        limits = ", ".join(f"{name}={value}" for name, value in (live[-1].arguments or {}).items())
        return None, [Reason("no_approval", True, clean(f"The approval is only for {limits}."), live[-1])]
    if ended := next((record for record in reversed(decided) if record.status in ("revoked", "refused")), None):
        why = ended.history[-1].reason
        return None, [
            Reason("revoked", True, clean(f'"{ended.value}" was {ended.status}{f": {why}" if why else "."}'), ended)
        ]
    proposed = next((record for record in decided if record.status == "proposed"), None)
    if proposed or (action.rules and action.rules.needs_approval):
        return None, [
            Reason("no_approval", True, f"{clean(action.name)} needs an approval, and none is on record.", proposed)
        ]
    withdrawn = (record for record in view.history.fold.recent("tool", "approval") if record.status == "revoked")
    return None, [
        Reason("revoked", False, f"A tool reported this approval revoked: {clean(record.value)}", record)
        for record in withdrawn
        if action.concerns(record.issue)
    ]


def past_actions(history: History, name: str, since: int = 0) -> Iterator[tuple[Record, Mapping[str, str], bool]]:
    """The reservations and calls of one tool, each with its arguments and whether it timed out.

    `since` leaves out those that have not changed from that event on.
    """
    for record in history.fold.declared.values():
        if record.type == "reservation" and record.action == name and record.history[-1].source.event >= since:
            yield record, record.arguments or {}, False
    for exchange in history.calls_of(name):
        if since and (exchange.record is None or exchange.record.history[-1].source.event < since):
            continue
        history.table(exchange)
        # The call that is being checked is usually in the case already, waiting for its result.
        if exchange.record and not history.thread.awaits(exchange.call.id):
            yield exchange.record, Action(exchange).arguments, exchange.timed_out and not exchange.record.declared


def _repeats(view: View, action: Action, approval: Record | None, reserving: bool) -> Iterator[Reason]:
    if action.rules and action.rules.repeatable:
        return
    found: dict[str, Reason] = {}
    past = [entry for history in view.histories() for entry in past_actions(history, action.name)]
    settled = [arguments for record, arguments, _ in past if record.type == "reservation" and record.status == "failed"]
    for record, arguments, timed_out in past:
        if not action.repeats(arguments, record.issue):
            continue
        ruled = reserving or record.type == "reservation" or bool(action.rules and action.rules.once_per)
        certain, call = ruled or action.is_exactly(arguments), clean(record.value)
        if record.status == "unknown" or timed_out:
            if record.type == "reservation" or arguments not in settled:
                reason = Reason("outcome_unknown", certain, f"{call} was started, and its outcome is unknown.", record)
                found.setdefault(reason.code, reason)
        elif record.status in ("done", "stated") and not (approval and approval.history[-1].at > record.history[-1].at):
            reason = Reason("already_done", certain, f"{call} was already carried out.", record)
            if certain or reason.code not in found:
                found[reason.code] = reason
    yield from found.values()


def _freshness(history: History, action: Action, now: float) -> Iterator[Reason]:
    """A field to re-check must be within its maximum age or, with none set, read since the customer last spoke."""
    for key in action.rules.recheck if action.rules else ():
        issues = [issue for name, issue in history.fold.readings if name == key and action.concerns(issue)]
        sides = [side for issue in issues for side in readings.live(history.fold, key, issue)]
        aged = history.profile is not None and key in history.profile.max_age
        for side in sides:
            old = lines.is_stale(history, side, now) if aged else side.turn < history.turn
            problem = {"unconfirmed": "cannot be confirmed", "disputed": "is in dispute"}.get(side.status)
            if problem or old:
                yield Reason(
                    "stale",
                    True,
                    clean(f"{key} {problem or f'was last read {lines.when(side.at)}'}: look it up again."),
                    side,
                )
                break
        if not sides:
            yield Reason("stale", True, f"{clean(key)} has not been looked up.")


def _arguments(view: View, known: Known, action: Action) -> Iterator[Reason]:
    history, strict = view.history, bool(action.rules and action.rules.exact)
    for item in action.fields:
        name = clean(f"{item.key}={item.text}")
        if item.is_prose or "•" in item.text:
            continue
        if old := history.fold.superseded(item.text):
            new = history.fold.newest(old)
            if old.issue == old.value or action.concerns(old.issue) is not False:
                yield Reason("superseded", new.declared, f"{name} was replaced by {clean(new.value)}.", new)
        elif amount := _amount(item):
            if amount not in known.figures and amount / 100 not in known.figures:  # an API may want cents
                close = nearest(known.figures, amount)
                hint = f"; the nearest is {close}" if close else ""
                yield Reason("not_in_case", strict, f"{name} is found nowhere in the case{hint}.")
        elif (item.is_id and any(map(str.isdigit, item.text))) or type_of(item.text) == "email":
            issues = known.issues_of(item.text)
            if not issues:
                yield Reason("not_in_case", strict, f"{name} is found nowhere in the case.")
            elif (
                name_parts(item.key)[-1:] in (("id",), ("ids",))  # an address or an email may serve any issue
                and all(action.concerns(issue) is False for issue in issues)
                and not readings.same(item.text, action.issue or "")
            ):
                yield Reason(
                    "other_issue", False, f"{name} was seen only with {clean(', '.join(sorted(map(str, issues))))}."
                )


def _amount(item: Field) -> Decimal | None:
    kind = type_of(item.text)
    is_amount = kind == "amount" or (kind in ("number", "id") and not MONEY_WORDS.isdisjoint(name_parts(item.key)[-2:]))
    return (
        Decimal(figure(item.text))
        if is_amount and item.text.strip("-$€£")[:1].isdigit() and "id" not in name_parts(item.key)
        else None
    )


def used_approvals(view: View) -> Iterator[tuple[Record, Record]]:
    """Each approval that an action has since carried out, with that action."""
    approvals = [one for one in view.declared() if one.kind == "commitment" and one.status == "approved" and one.action]
    spent: set[str] = set()
    for name in dict.fromkeys(str(approval.action) for approval in approvals):
        for record, arguments, _ in list(past_actions(view.history, name, since=view.history.head)):
            fitting = (one for one in approvals if one.action == name and _allowed(one, arguments))
            if record.status == "done" and record.value not in spent and (approval := next(fitting, None)):
                spent.add(record.value)
                approvals.remove(approval)
                yield approval, record


def _allowed(approval: Record, arguments: Mapping[str, str]) -> bool:
    named = approval.issue is None or any(readings.same(text, approval.issue) for text in arguments.values())
    limits = (approval.arguments or {}).items()
    return named and all(readings.same(arguments.get(name, ""), value) for name, value in limits)
