"""Whether a call's arguments are values that the case has, and that still stand."""

from collections.abc import Iterator
from decimal import Decimal

from casefacts.desk.action import Action
from casefacts.desk.known import Known, nearest
from casefacts.desk.verdict import Reason
from casefacts.desk.view import View
from casefacts.extract.rows import Field
from casefacts.extract.secrets import HIDDEN
from casefacts.extract.values import MONEY_WORDS, figure, type_of
from casefacts.history import History
from casefacts.language.words import name_parts
from casefacts.packet.notes import clean
from casefacts.records import readings
from casefacts.records.record import Record


def check_arguments(view: View, known: Known, action: Action) -> Iterator[Reason]:
    history, strict = view.history, bool(action.rules and action.rules.exact)
    for item in action.fields:
        name = clean(f"{item.key}={item.text}")
        if item.is_prose or HIDDEN in item.text:
            continue
        if outdated := _outdated(history, action, item):
            if any(action.within(one.arguments) for one in _approvals_fixing(view, action, item.key)):
                continue
            # A balance that has moved on says little of an amount, and a plan may be changed back.
            same_thing = not {*name_parts(item.key), *name_parts(action.name)}.isdisjoint(name_parts(str(outdated.key)))
            if outdated.value and (outdated.origin and not same_thing if _amount(item) else _is_plain(item)):
                message = f"{name} is an earlier value of {outdated.key}, which is now {outdated.value}."
                yield Reason("superseded", False, clean(message), outdated)
            elif outdated.value:
                yield Reason("superseded", True, f"{name} was replaced by {clean(outdated.value)}.", outdated)
            else:
                yield Reason("stale", True, f"{name} cannot be confirmed: look it up again.", outdated)
        elif (old := history.fold.superseded(item.text)) and not old.declared:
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


def _outdated(history: History, action: Action, item: Field) -> Record | None:
    """The declared fact that this argument is an earlier reading of. A plain word or count must share its name."""
    fold = history.fold
    facts = [(key, issue) for key, issue in fold.readings if action.concerns(issue) is not False]
    sides = [side for key, issue in facts for side in readings.live(fold, key, issue)]
    if any(readings.same(side.value, item.text) for side in sides):
        return None
    plain = _amount(item) is None and _is_plain(item)
    for side in sides:
        if plain and set(name_parts(item.key)).isdisjoint(name_parts(str(side.key))):
            continue
        if any(old.by != "tool" and old.value and readings.same(old.value, item.text) for old in fold.earlier(side)):
            return side
    return None


def _is_plain(item: Field) -> bool:
    return len(item.text) < 5 or not any(map(str.isdigit, item.text))


def _approvals_fixing(view: View, action: Action, key: str) -> Iterator[Record]:
    """Live approvals that name this argument, and were given after every declared reading."""
    newest = max((own[-1].source.event for own in view.history.fold.readings.values()), default=0)
    for record in view.history.fold.declared.values():
        fixes = record.status == "approved" and record.action == action.name and key in (record.arguments or {})
        if fixes and record.source.event > newest:
            yield record


def _amount(item: Field) -> Decimal | None:
    kind = type_of(item.text)
    is_amount = kind == "amount" or (kind in ("number", "id") and not MONEY_WORDS.isdisjoint(name_parts(item.key)[-2:]))
    return (
        Decimal(figure(item.text))
        if is_amount and item.text.strip("-$€£")[:1].isdigit() and "id" not in name_parts(item.key)
        else None
    )
