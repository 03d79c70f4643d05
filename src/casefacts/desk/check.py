"""Whether an action may run. What is declared or on record blocks; what is guessed from the dialogue only warns."""

import re
from collections.abc import Iterator, Mapping

from casefacts.desk import lines
from casefacts.desk.action import Action
from casefacts.desk.arguments import check_arguments
from casefacts.desk.known import Known
from casefacts.desk.verdict import Reason
from casefacts.desk.view import View
from casefacts.extract.holds import subject_of
from casefacts.history import History
from casefacts.language.words import name_parts
from casefacts.packet.notes import clean
from casefacts.records import readings
from casefacts.records.record import Record

_OPPOSITE = re.compile(r"^(?:un|de|dis|en)")


def check(view: View, known: Known, action: Action, now: float, reserving: bool) -> list[Reason]:
    reasons = list(check_arguments(view, known, action))
    # A name such as check_bag only seems to read. Whoever reserves it, holds it or approves it knows better.
    if action.reads and not reserving and all(record.action != action.name for record in view.declared()):
        return reasons
    approval, refusals = _approval(view, action)
    reasons += [*_holds(view, known, action), *refusals, *_repeats(view, action, approval, reserving)]
    return sorted([*reasons, *_freshness(view.history, action, now)], key=lambda reason: not reason.blocks)


def _holds(view: View, known: Known, action: Action) -> Iterator[Reason]:
    said = view.history.fold.recent("customer", "hold")
    act = subject_of(" ".join(name_parts(action.name)))
    for hold in dict.fromkeys((*view.declared(), *said)):
        if hold.type != "hold" or hold.status == "lifted":
            continue
        if hold.by == "application":
            if hold.action in (None, action.name) and not _is_clear_of(known, action, hold.issue):
                yield Reason("hold", True, f'A hold is active: "{clean(hold.value)}"', hold)
        elif action.concerns(hold.issue) is not False and (
            (subject := subject_of(hold.value)) & act - {"order"}
            or not subject
            or (hold.issue and action.concerns(hold.issue))
        ):
            yield Reason("hold", False, f'The customer said: "{clean(hold.value)}"', hold)


def _is_clear_of(known: Known, action: Action, issue: str | None) -> bool:
    """An invoice or a ticket may belong to the held order. Only another order, or what came with one, is clear."""
    if action.concerns(issue) is not False:
        return False
    seen_with = known.issues_of(action.issue or "") - {None, action.issue}
    elsewhere = bool(seen_with) and not any(readings.same(str(one), str(issue)) for one in seen_with)
    return action.is_for_another(issue) or elsewhere


def _approval(view: View, action: Action) -> tuple[Record | None, list[Reason]]:
    """Only a commitment that the application declared, or that a profile mapped, counts either way."""
    decided = [
        record
        for record in view.declared()
        if record.kind == "commitment" and record.declared and record.action == action.name
    ]
    decided = [record for record in decided if action.concerns(record.issue) is not False]
    live = [record for record in decided if record.status == "approved" and action.concerns(record.issue)]
    live = [record for record in live if not action.is_for_another(record.issue)]
    for record in decided:  # a later "no" for this very issue outranks an earlier "yes" for the case at large
        if record.status in ("revoked", "refused") and record.issue:
            live = [one for one in live if one.issue or one.history[-1].at > record.history[-1].at]
    if covering := [record for record in live if action.within(record.arguments)]:
        claims = _claims_on(view, action, covering)
        if len(claims) < len(covering):
            return covering[0], []
        return None, [Reason("no_approval", True, f"The approval is in use by {clean(claims[0].value)}.", claims[0])]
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


def _claims_on(view: View, action: Action, approvals: list[Record]) -> list[Record]:
    """Other reserved actions, not yet ended, that will spend one of these approvals."""
    return [
        record
        for history in view.histories()
        for record, arguments, _ in past_actions(history, action.name)
        if record.type == "reservation" and record.status == "unknown" and not action.repeats(arguments, record.issue)
        if any(approval.issue in (None, record.issue) and approval.at <= record.at for approval in approvals)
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
            yield exchange.record, Action(exchange).arguments, exchange.unsettled


def _repeats(view: View, action: Action, approval: Record | None, reserving: bool) -> Iterator[Reason]:
    if action.rules and action.rules.repeatable:
        return
    found: dict[str, Reason] = {}
    once = bool(action.rules and action.rules.once_per)
    past = [entry for history in view.histories() for entry in past_actions(history, action.name)]
    for record, arguments, timed_out in past:
        if not action.repeats(arguments, record.issue):
            continue
        ruled = reserving or record.type == "reservation" or once or approval is not None
        certain, call = ruled or action.is_exactly(arguments), clean(record.value)
        if record.status == "unknown" or timed_out:
            reason = Reason("outcome_unknown", certain, f"{call} was started, and its outcome is unknown.", record)
            found.setdefault(reason.code, reason)
        elif record.status in ("done", "stated") and not (approval and _moment(approval) > _moment(record)):
            certain &= once or not _has_lapsed(view, action, record)
            reason = Reason("already_done", certain, f"{call} was already carried out.", record)
            if certain or reason.code not in found:
                found[reason.code] = reason
    yield from found.values()


def _moment(record: Record) -> tuple[float, int]:
    return record.history[-1].at, record.history[-1].source.event


def _has_lapsed(view: View, action: Action, done: Record) -> bool:
    """Whether it was undone since, as unfreeze undoes freeze, or names nothing and was done in another case."""
    if not action.arguments:
        return view.history.fold.records.get(done.id) is not done
    stem = _OPPOSITE.sub("", action.name)
    opposites = {prefix + stem for prefix in ("", "un", "de", "dis", "en")} - {action.name}
    return any(
        record.status == "done" and _moment(record) > _moment(done) and action.repeats(arguments, record.issue)
        for history in view.histories()
        for name in opposites
        for record, arguments, _ in past_actions(history, name)
    )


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
