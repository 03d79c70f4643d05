"""The part of a Case through which the application puts things on record, and asks what may be done."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from casefacts.desk import check as checking
from casefacts.desk.action import Action
from casefacts.desk.declare import Declaration, Scalar, limits_of, optional, text_of
from casefacts.desk.reply import check_reply
from casefacts.desk.verdict import Verdict
from casefacts.errors import InputError, shown
from casefacts.history import History
from casefacts.options import in_thread, name_of, optional_name, seconds_of
from casefacts.records.record import Kind, Record
from casefacts.session import Session

if TYPE_CHECKING:
    from casefacts.ledger import Ledger


class Declaring:
    """Each call is one durable event, and returns a copy of the record. `by` names the person or system behind it."""

    _ledger: "Ledger"
    _scope: tuple[str, str]

    def set_fact(
        self,
        key: str,
        value: Scalar,
        *,
        issue: str | None = None,
        source: str | None = None,
        at: datetime | None = None,
        by: str | None = None,
    ) -> Record:
        """A value, as `source` has it. It updates that source's last reading, and conflicts with another's."""
        key = name_of("key", key)
        reading = (key, text_of("value", value, key), optional_name("issue", issue), optional_name("source", source))
        return self._declare(lambda declaration: declaration.read_fact(*reading), by, at)

    def cannot_confirm(self, key: str, *, issue: str | None = None, source: str | None = None) -> Record:
        """A lookup has failed. The packet says so, and no longer gives the old value of `source`, or of any source."""
        lookup = (name_of("key", key), optional_name("issue", issue), optional_name("source", source))
        return self._declare(lambda declaration: declaration.fail_lookup(*lookup))

    def correct_fact(
        self, key: str, value: Scalar, *, issue: str | None = None, by: str | None = None, reason: str | None = None
    ) -> Record:
        """Put `value` in the place of every source's reading, which also ends any conflict between them."""
        key = name_of("key", key)
        settled = (
            key,
            optional_name("issue", issue),
            text_of("value", value, key),
            None,
            optional("reason", reason),
        )
        return self._declare(lambda declaration: declaration.settle_fact(*settled), by)

    def resolve(
        self, key: str, *, source: str, issue: str | None = None, by: str | None = None, reason: str | None = None
    ) -> Record:
        """End a conflict in favor of one source, which may be "customer"."""
        settled = (
            name_of("key", key),
            optional_name("issue", issue),
            None,
            name_of("source", source),
            optional("reason", reason),
        )
        return self._declare(lambda declaration: declaration.settle_fact(*settled), by)

    def place_hold(
        self, reason: str, *, action: str | None = None, issue: str | None = None, by: str | None = None
    ) -> Record:
        """Block one action, or with none named every action that changes something, until the hold is lifted."""
        return self._new(
            "constraint", "active", "hold", reason, by, action=optional_name("action", action), issue=issue
        )

    def lift_hold(self, hold: Record | str, *, by: str | None = None, reason: str | None = None) -> Record:
        """Lift a hold, the customer's own included."""
        return self._move(hold, "constraint", "lifted", by, reason)

    def open_task(self, task: str, *, issue: str | None = None, by: str | None = None) -> Record:
        return self._new("task", "open", "task", task, by, issue=issue)

    def open_question(self, question: str, *, issue: str | None = None, by: str | None = None) -> Record:
        return self._new("task", "open", "question", question, by, issue=issue)

    def close(
        self,
        task: Record | str,
        status: Literal["done", "cancelled", "failed"] = "done",
        *,
        by: str | None = None,
        reason: str | None = None,
    ) -> Record:
        """Close a task or a question (`reason` can be its answer), or say how a reserved action or a call ended."""
        if status not in ("done", "cancelled", "failed"):
            raise InputError(f'status must be "done", "cancelled" or "failed", not {shown(status)}')
        return self._move(task, "task", status, by, reason)

    def commit(
        self,
        what: str,
        *,
        by: str,
        status: Literal["approved", "proposed"] = "approved",
        action: str | None = None,
        arguments: Mapping[str, Scalar] | None = None,
        issue: str | None = None,
        evidence: str | None = None,
        policy: str | None = None,
        at: datetime | None = None,
    ) -> Record:
        """A commitment to the customer. Once approved it allows `action` one time, with these `arguments`.

        `policy` is the version that it was decided under, and defaults to the profile's.
        """
        if status not in ("approved", "proposed"):
            raise InputError(f'status must be "approved" or "proposed", not {shown(status)}')
        if arguments and not action:
            raise InputError("arguments needs action=, the tool that they are for")
        profile = self._ledger.profile
        policy = optional_name("policy", policy) or (profile.policy if profile else None)
        fields = {
            "action": optional_name("action", action),
            "arguments": limits_of(arguments),
            "evidence": optional("evidence", evidence),
        }
        return self._new(
            "commitment", status, "approval", what, name_of("by", by), at, issue=issue, policy=policy, **fields
        )

    def approve(self, commitment: Record | str, *, by: str, reason: str | None = None) -> Record:
        """Approve a proposal, whether it was declared or was the agent's or a representative's offer."""
        return self._move(commitment, "commitment", "approved", by, reason)

    def refuse(self, commitment: Record | str, *, by: str, reason: str | None = None) -> Record:
        return self._move(commitment, "commitment", "refused", by, reason)

    def revoke(self, commitment: Record | str, *, by: str, reason: str | None = None) -> Record:
        """Reverse an approval. Both stay on record, and the packet gives both."""
        return self._move(commitment, "commitment", "revoked", by, reason)

    def fulfil(self, commitment: Record | str, *, by: str | None = None, reason: str | None = None) -> Record:
        return self._move(commitment, "commitment", "fulfilled", by, reason)

    def check(
        self, action: str, arguments: Mapping[str, object] | str | None = None, *, reserve: bool = False
    ) -> Verdict:
        """Whether a tool may run. This is no substitute for the application's own permission checks.

        With `reserve`, an allowed action is claimed in the same transaction, so that no other worker can run it too.
        Adding the call's result, or `close(verdict.reservation, ...)`, says how it ended.
        """
        action = name_of("action", action)

        def decide(session: Session) -> Verdict:
            call = Action.of(session.history, action, arguments)
            view = session.view(all_cases=True)
            known = session.live.known.refresh(view.carried())
            verdict = Verdict(
                tuple(reason.detached() for reason in checking.check(view, known, call, session.now, reserve))
            )
            if not (reserve and verdict):
                return verdict
            with session.declaring() as declaration:
                fields = {"action": action, "arguments": call.arguments, "issue": call.issue}
                reservation = declaration.add("task", "unknown", "reservation", call.signature, **fields)
            return Verdict(verdict.reasons, reservation.copy())

        return (self._ledger._write if reserve else self._ledger._read)(self._scope, decide)

    def check_reply(self, text: str) -> Verdict:
        """Flag each rounded, superseded or invented value in a draft answer. It is false if there is any."""
        if not isinstance(text, str):
            raise InputError(f"text must be a string, not {shown(text)}")

        def read(session: Session) -> Verdict:
            known = session.live.known.refresh(session.view().carried())
            return Verdict(tuple(reason.detached() for reason in check_reply(session.history, known, text)))

        return self._ledger._read(self._scope, read)

    aset_fact = in_thread(set_fact)
    acannot_confirm = in_thread(cannot_confirm)
    acorrect_fact = in_thread(correct_fact)
    aresolve = in_thread(resolve)
    aplace_hold = in_thread(place_hold)
    alift_hold = in_thread(lift_hold)
    aopen_task = in_thread(open_task)
    aopen_question = in_thread(open_question)
    aclose = in_thread(close)
    acommit = in_thread(commit)
    aapprove = in_thread(approve)
    arefuse = in_thread(refuse)
    arevoke = in_thread(revoke)
    afulfil = in_thread(fulfil)
    acheck = in_thread(check)
    acheck_reply = in_thread(check_reply)

    def _declare(
        self, declare: Callable[[Declaration], Record], by: str | None = None, at: datetime | None = None
    ) -> Record:
        author, when = optional_name("by", by), None if at is None else seconds_of(at)

        def decide(session: Session) -> Record:
            with session.declaring(author, when) as declaration:
                record = declare(declaration)
            return record.copy()

        return self._ledger._write(self._scope, decide)

    def _new(
        self, kind: Kind, status: str, type: str, text: str, by: str | None, at: datetime | None = None, **fields: Any
    ) -> Record:
        value, fields["issue"] = text_of(f"the {type}", text), optional_name("issue", fields["issue"])
        return self._declare(lambda declaration: declaration.add(kind, status, type, value, **fields), by, at)

    def _move(self, record: Record | str, kind: Kind, status: str, by: str | None, reason: str | None) -> Record:
        if not isinstance(record, Record | str):
            raise InputError(f"expected a record or its id, not {shown(record)}")
        case, _, record_id = (record if isinstance(record, str) else record.id).rpartition("/")
        author, why = optional_name("by", by), optional("reason", reason)

        def decide(session: Session) -> Record:
            with session.declaring(author, case=case) as declaration:
                found = declaration.find(record_id, kind)
                if isinstance(record, Record) and (found.value, found.at) != (record.value, record.at):
                    raise InputError(f"record {record.id} is from another case")
                declaration.move(found, status, why)
                for call in _timeouts_under(found, declaration.history):
                    declaration.move(call, status, why)
            if found.type in ("reservation", "call") and not case:
                spend_approvals(session)
            return found.copy(case)

        return self._ledger._write(self._scope, decide)


def spend_approvals(session: Session) -> None:
    """An approval is good for one action: the one that has just been done fulfils it, in any case that holds it."""
    for approval, action in list(checking.used_approvals(session.view())):
        case, _, record_id = approval.id.rpartition("/")
        with session.declaring(case=case) as declaration:
            declaration.move(declaration.find(record_id, "commitment"), "fulfilled", action.value)


def _timeouts_under(reservation: Record, history: History) -> list[Record]:
    """The calls made under a reservation that timed out. They ended as it did."""
    if reservation.type != "reservation":
        return []
    return [
        exchange.record
        for exchange in history.calls_of(str(reservation.action))
        if exchange.record
        and history.table(exchange)
        and exchange.unsettled
        and exchange.result_event > reservation.source.event
        and Action(exchange).is_exactly(reservation.arguments or {})
    ]
