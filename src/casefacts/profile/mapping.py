"""What a profile makes of a tool's result: whose it is, what the model reads of it, and what it puts on record."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from casefacts.errors import ScopeError
from casefacts.extract import rows, secrets
from casefacts.extract.exchange import Exchange
from casefacts.extract.outcomes import Outcome
from casefacts.extract.scene import Scene, apart
from casefacts.profile import paths
from casefacts.records import readings
from casefacts.records.record import Source
from casefacts.wire.message import Result

if TYPE_CHECKING:
    from casefacts.profile.model import Decision, ToolRules

_NO_DATA = rows.BLANK | {"{}", "0", "true", "false", "none", "ok", "success"}


def refuse_foreign(exchange: Exchange, rules: ToolRules, text: str, tenant: str, customer: str | None) -> None:
    """Raises ScopeError unless the result is this customer's and this tenant's. It never names the owner."""
    data = rows.load(text)
    for path, whose, expected in ((rules.owner, "customer", customer), (rules.tenant, "tenant", tenant)):
        if not path:
            continue
        owners = {owner for _, owner in paths.select(data, path)}
        if not owners and exchange.outcome == "failed":  # an error has its own shape, and may still carry data
            key = path.rpartition(".")[2]
            fields = rows.all_fields(rows.parse(text)) if key != "id" else ()
            owners = {item.text for item in fields if item.key == key} - rows.BLANK
        if owners and expected is None:
            problem = "belongs to a customer, and this case has none: pass customer= to ledger.case"
        elif owners - {expected}:
            problem = f"belongs to another {whose}"
        elif _lacks(data, path.split(".")) and exchange.outcome not in ("failed", "unknown") and _has_data(text):
            problem = f"has no {path}, so its {whose} cannot be checked"
        else:
            continue
        raise ScopeError(f"the result of {exchange.call.name} {problem}")


def _lacks(data: Any, keys: list[str]) -> bool:
    """Whether any row has no value at the path. One row's owner does not vouch for the next, and no rows need none."""
    if isinstance(data, list):
        return any(_lacks(item, keys) for item in data) if data else not keys
    if not keys or not isinstance(data, dict):
        return bool(keys) or data is None
    return any(_lacks(item, keys[1:]) for item in (data.values() if keys[0] == "*" else [data.get(keys[0])]))


def _has_data(text: str) -> bool:
    return any(item.text.lower() not in _NO_DATA for item in rows.all_fields(rows.parse(text)))


def apply(exchange: Exchange, rules: ToolRules, result: Result) -> None:
    """Settle how the call ended, which issue it is about, and what is kept. An error is never trimmed."""
    data = rows.load(result.text)
    if rules.completes and not result.is_error:
        unmet: Outcome = "failed" if exchange.outcome == "failed" else "stated"
        exchange.outcome = "done" if paths.holds(data, rules.completes) else unmet
    elif exchange.outcome == "read" and rules.only_reads is False:
        exchange.outcome = "stated"
    named = {text for _, text in paths.select(data, rules.issue)} if rules.issue else set()
    if len(named) == 1:
        exchange.issue = named.pop()
    if rules.keep and exchange.outcome != "failed" and isinstance(data, dict | list):
        exchange.shown = paths.trim(data, rules.keep)


def note_result(scene: Scene, exchange: Exchange, rules: ToolRules, result: Result, policy: str | None) -> bool:
    """Record the mapped facts and decisions. True if the profile, not the built-in rules, speaks for its decisions."""
    data = rows.load(result.text)
    issue, failed = scene.fold.as_known(exchange.issue), exchange.outcome in ("failed", "unknown")
    for key, path in rules.facts.items():
        found = [] if failed else paths.select(data, path)
        if found or (failed and exchange.reads):
            _read(scene, exchange, rules, key, issue, found)
    if rules.approves and not failed and paths.holds(data, rules.approves.when):
        _approve(scene, exchange, rules.approves, data, issue, policy)
    if rules.revokes and paths.holds(data, rules.revokes.when):
        _revoke(scene, exchange, rules.revokes, data, issue)
    return bool(rules.approves or rules.revokes)


def _read(
    scene: Scene, exchange: Exchange, rules: ToolRules, key: str, issue: str | None, found: list[tuple[str, str]]
) -> None:
    origin = rules.source or exchange.call.name
    source = Source(scene.event, call=exchange.call.id, path=found[0][0] if found else None)
    value = ", ".join(secrets.hide_field(path.rpartition(".")[2], text[:300]) for path, text in found[:20])
    old = readings.last_from(scene.fold, key, issue, origin)
    if old:
        scene.overrule(old, "superseded", source)
    status = "current" if found else "unconfirmed"
    scene.add("fact", status, "field", value, "tool", source, key, issue, old, declared=True, origin=origin)
    for record, standing in readings.reconcile(scene.fold, key, issue):
        scene.overrule(record, standing, source)


def _approve(
    scene: Scene, exchange: Exchange, rule: Decision, data: Any, issue: str | None, policy: str | None
) -> None:
    limits = {name: paths.first(data, path) for name, path in rule.arguments.items()}
    reference = paths.first(data, rule.reference)
    if None in limits.values():
        return  # an approval that should fix an amount, and gives none, must not allow any
    for record in scene.fold.declared.values():  # reading an approval again neither renews nor revives it
        same_one = record.evidence == reference and (record.arguments or {}) == limits and record.issue == issue
        if record.kind == "commitment" and record.action == rule.action and same_one:
            return
    source = Source(scene.event, call=exchange.call.id, path=paths.select(data, next(iter(rule.when)))[0][0])
    fields: dict[str, Any] = {"action": rule.action, "arguments": limits or None, "evidence": reference}
    author = paths.first(data, rule.by)
    scene.add(
        "commitment",
        "approved",
        "approval",
        rule.action,
        "tool",
        source,
        issue=issue,
        declared=True,
        author=author,
        policy=policy,
        **fields,
    )


def _revoke(scene: Scene, exchange: Exchange, rule: Decision, data: Any, issue: str | None) -> None:
    reference = paths.first(data, rule.reference)
    for record in list(scene.fold.declared.values()):
        named = record.evidence == reference if reference and record.evidence else not apart(record.issue, issue)
        if record.kind == "commitment" and record.action == rule.action and named:
            scene.overrule(
                record, "revoked", exchange.evidence(), paths.first(data, rule.by), paths.first(data, rule.reason)
            )
