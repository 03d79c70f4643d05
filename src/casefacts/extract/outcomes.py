"""Whether a tool call did what it was asked to. A call that returned an error, in any form, did not."""

import re
from itertools import pairwise
from typing import Literal

from casefacts.extract.rows import Field, Table, all_fields
from casefacts.language.cues import cues_of, word_class
from casefacts.language.words import name_parts, stem
from casefacts.markers import NOT_ALLOWED
from casefacts.wire.edit import NO_RESULT
from casefacts.wire.message import Result

# "read" is a call whose name does not say what it does, and whose result shows no sign of having changed anything.
Outcome = Literal["done", "failed", "unknown", "stated", "read"]
_READS, _READINGS, _VERBS = word_class("reads"), word_class("readings"), word_class("verb")
STATUS_KEYS = frozenset(
    {
        "status",
        "state",
        "result",
        "outcome",
        "decision",
        "verdict",
        "estado",
        "statut",
        "resultado",
        "esito",
        "stato",
        "ergebnis",
    }
)
_ERROR_KEYS = frozenset(
    {"error", "errors", "err", "exception", "fault", "failure", "failed", "fehler", "erreur", "erro"}
)
_OK_KEYS = frozenset({"ok", "success", "succeeded", "successful"})
_MESSAGE_KEYS = frozenset({"message", "detail", "reason", "msg", "code", "title", "value", "response"})
_FINE = frozenset({"200", "201", "202", "204", "active", "live", "frozen", "void", "true"})
_REFERENCE_KEYS = word_class("id_keys") | {"confirmation", "txn", "receipt"}
_NOTHING = frozenset({"", "null", "false", "[]", "0", "00", "000", "0000", "none", "ok", "success"})
_PARTICIPLE = re.compile(r"(?i)\b[a-z]{3,20}ed\b")
_STATE = re.compile(r"(?i)\b(?:is|are)(?: currently| temporarily)? ([a-z]{3,20}ed)\b")
_ANY_ACT = frozenset(map(stem, ("completed", "confirmed", "processed", "updated", "saved", "created", "finished")))
_ASKS_WHETHER = frozenset({"can", "is", "has", "should", "may", "preview", "simulate", "estimate", "validate"})
_REHEARSALS = frozenset({("dry", "run"), ("dryrun",), ("preview",), ("simulate",), ("validate", "only")})
_REFERENCE = re.compile(r"\b[A-Z]{2,5}-?\d{4,}")
_NO_TROUBLE = re.compile(
    r"(?i)\b(?:no|without|0|zero) (?:errors?|failures?|failed|problems?|warnings?)\b"
    r"|\b(?:errors?|failures?|failed)[:=] ?(?:0|none)\b"
)
_ERROR_OPENING = re.compile(
    r"\W{0,3}(?:(?i:error|err\b|fail|fatal|exception|traceback|not found|no such|invalid"
    r"|unable|cannot|could not|timed? ?out)"
    r"|\w{0,40}(?:Error|Exception)\b"
    r"|(?i:(?:http(?:/\d(?:\.\d)?)?|status|code)\W{0,2})[45]\d\d\b"
    r"|[45]\d\d(?:[ :-]{1,3}(?:[A-Z]|\d\.\d)|$))"
)


def only_reads(name: str) -> bool:
    parts = name_parts(name.rpartition("__")[2].rpartition(".")[2] or name)
    if not parts or parts[:2] in (("check", "in"), ("check", "out")):
        return False
    if any(link in ("and", "then") and act not in _READS for link, act in pairwise(parts) if act in _VERBS):
        return False
    if parts[0] in _ASKS_WHETHER:
        return True
    if parts[0] in _READS or parts[0] in _VERBS:
        return parts[0] in _READS
    return parts[-1] in _READINGS or not _READS.isdisjoint(parts)


def is_rehearsal(arguments: list[Field]) -> bool:
    return any(item.text.lower() == "true" and name_parts(item.key) in _REHEARSALS for item in arguments)


def is_status(item: Field) -> bool:
    parts = name_parts(item.key)
    return not STATUS_KEYS.isdisjoint(parts[-1:]) or parts[-2:] == ("status", "code")


def timed_out(text: str) -> bool:
    if NOT_ALLOWED in text[:200]:
        return False
    return "times_out" in cues_of(" ".join(name_parts(text[:400])) + " " + text[:400])


def judge(name: str, reads: bool, result: Result, table: Table) -> Outcome:
    if NO_RESULT in result.text[:200]:
        return "unknown"
    if result.is_error:
        return "failed"
    outcome = _judge_data(name, table, reads) if table.structured else _judge_text(name, result.text.strip(), reads)
    if (
        outcome in ("done", "stated")
        and not reads
        and _VERBS.isdisjoint(name_parts(name))
        and not _shows_a_change(table)
    ):
        return "read"
    return outcome


def _shows_a_change(table: Table) -> bool:
    """A success flag, a status, a new reference, or the words of one, which a mere report seldom opens with."""
    for item in table.top[:12]:
        last = "".join(name_parts(item.key)[-1:])
        if item.text == "true" or is_status(item) or last in _REFERENCE_KEYS or (not item.key and " " not in item.text):
            return True
        if item.is_prose and (_cues(item.text) & {"succeeds", "waits"} or _REFERENCE.search(item.text[:80])):
            return True
    opening = table.top[0].text[:40] if table.top and not table.structured and not table.top[0].key else ""
    return _PARTICIPLE.search(opening) is not None


def _cues(text: str) -> set[str]:
    return cues_of(" ".join(name_parts(text)) if text.isascii() and " " not in text else text[:300].replace("_", " "))


def _judge_text(name: str, text: str, reads: bool) -> Outcome:
    if _ERROR_OPENING.match(text) or text.lower() == "false":
        return "failed"
    text = _NO_TROUBLE.sub("", text[:400]) or "ok"
    cues = _cues(text)
    if reads:  # what a lookup reports may be a failure of something else
        return (
            "failed" if "fails" in cues and len(text) < 80 and "\n" not in text and "succeeds" not in cues else "done"
        )
    opening = _cues(re.split(r"[.,;] |\n| but | and ", text)[0])
    if "fails" in cues:
        # "Refund issued for the failed payment" reports a success first. To call it a failure would invite a retry.
        leads = (_cues(text[: word.end()]) for word in _PARTICIPLE.finditer(text[:80]))
        success_first = any("succeeds" in lead and not lead & {"fails", "negation"} for lead in leads)
        return "stated" if success_first or ("succeeds" in opening and "fails" not in opening) else "failed"
    if "waits" in cues or ("negation" in opening and "succeeds" not in opening):
        return "stated"
    # "Order is cancelled" reports the act. "Refunds are disabled" reports the state of something else.
    acts = {stem(part) for part in name_parts(name)} | _ANY_ACT
    if any(stem(state[1].lower()) not in acts for state in _STATE.finditer(text[:80])):
        return "stated"
    is_a_token = " " not in text and any(map(str.isalnum, text))
    did_it = "succeeds" in cues or _PARTICIPLE.search(text[:80]) or _REFERENCE.search(text[:80])
    return "done" if did_it or is_a_token else "stated"


def _judge_data(name: str, table: Table, reads: bool) -> Outcome:
    if any(row.name.lower() in _ERROR_KEYS and row.fields and row.parent is table.rows[0] for row in table.rows[:8]):
        return "failed"
    if not reads and any("errors" in name_parts(row.name) for row in table.rows[:20]):
        return "failed"
    signs: set[str] = set()
    acts = {stem(part) for part in name_parts(name)}
    for item in table.top:
        parts, text = name_parts(item.key), item.text.lower()
        if not parts:
            continue
        is_http_error = (
            (is_status(item) or parts[-1] == "code" or "http" in parts)
            and re.fullmatch(r"[45]\d\d", text)
            and parts[0] != "area"
        )
        if (not _ERROR_KEYS.isdisjoint(parts[:1] + parts[-1:]) and text not in _NOTHING) or is_http_error:
            if not reads or (item.path == f"$.{item.key}" and parts[0] != "failure"):
                return "failed"
        elif text == "false" and (parts[-1] in _OK_KEYS or (not reads and stem(parts[-1]) in acts)):
            return "failed"
        elif text in ("true", "false"):
            signs.add(text if parts[-1] in _OK_KEYS or parts[-1].endswith(("ed", "sent")) else "")
        elif is_status(item) and not (parts == ("state",) and len(text) == 2 and text != "ok"):
            found = _cues(item.text) & {"fails", "waits", "succeeds"}
            signs |= {
                "status " + cue
                for cue in found
                or ["succeeds" if text in _FINE else "settled" if _PARTICIPLE.search(text) else "unclear"]
            }
            if reads and text in ("error", "timeout", "not_found", "not found"):
                return "failed"
        elif parts[-1] in _MESSAGE_KEYS:
            signs |= _cues(item.text) | ({"explains"} if parts[-1] in ("detail", "reason", "message", "msg") else set())
        elif item.quoted and text.count(" ") < 2 and (found := _cues(item.text) & {"fails"}):
            signs |= found  # a status under a name that no rule knows
    if reads:
        return "done"
    if "status fails" in signs and not any(
        stem(word) in acts for item in table.top if is_status(item) for word in name_parts(item.text)
    ):
        return "failed"
    if "status waits" in signs:
        return "stated"
    confirmed = signs & {"true", "status succeeds"}
    if "explains" in signs and not signs & {"succeeds", "status settled"} and len(table.top) <= 3:
        signs.add("status unclear")  # a short answer that only explains itself is seldom a success
    if not confirmed and (
        signs & {"fails", "false", "waits", "status unclear"} or next(all_fields(table), None) is None
    ):
        return "stated"
    return "done"
