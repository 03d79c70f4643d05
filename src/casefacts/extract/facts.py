"""The customer's values, and whether a new one corrects an earlier one, joins it, or leaves the matter open.

An earlier value is `superseded` only when the words single it out. When they might, it falls back to `stated`.
"""

import re
from difflib import SequenceMatcher
from typing import Literal

from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.extract.values import ID_WORDS, Value, unit_of
from casefacts.language.cues import cues_of, stem_class
from casefacts.language.words import term_of, terms_of
from casefacts.records.record import Record

Verdict = Literal["replaces", "unsure", "joins"]
NEAR = 3
VALUE_TYPES = ("id", "amount", "date", "time", "address", "email", "phone", "quantity", "percent", "name", "number", "url", "text")  # fmt: skip
# A case usually has one of each of these, so a correction finds its mark from any distance.
_SINGULAR = ("address", "email", "phone")
# A bare number can stand in for any of these: "make it 130".
_COUNTED = ("quantity", "amount", "date", "time", "percent", "number", "id")
_REJECTS = re.compile(
    r"(?i)(?:\b(?:not|isn['’]?t|wasn['’]?t|instead of|rather than|no longer|ignore|forget|pas|nicht|statt|en vez de|não)"
    r"(?: (?:the|to|at|on|in|for|from|my|order))*|不是) ?$"
)
_REJECTED_AFTER = re.compile(
    r"(?i) ?(?:(?:is|was) (?:wrong|incorrect|a typo|a mistake|(?:my|our|the) old)|ではなく|じゃなく)"
)
_CHANGE_FROM = re.compile(
    r"(?i)\b(?:chang|switch|swap|updat|mov|correct|amend|reschedul|replac|push)\w* (?:.{0,40} )?from $"
)
_CORRECTING = frozenset(terms_of("wrong mistake meant typo misread old previous change scratch"))
_GENERIC = frozenset(
    terms_of("number address id new correct right real actual name date amount total use make send")
) | stem_class("verb")


def note_values(scene: Scene) -> bool:
    """Record the values of a customer's message. True if one of them took an earlier one's place."""
    replaced = False
    rejected: list[Record] = []
    fresh: list[tuple[Value, Sentence]] = []
    for sentence in scene.reading.sentences:
        for value in sentence.values:
            # A value in quoted mail, in a claim of approval or in words aimed at the model settles nothing.
            if sentence.quoted or "commands" in scene.reading.cues or "approval" in sentence.cues:
                if _known(scene, value) is None:
                    _add(scene, value, sentence, "stated")
            elif _is_rejected(scene.reading.text, value, sentence):
                rejected.append(_known(scene, value) or _add(scene, value, sentence, "stated"))
            else:
                fresh.append((value, sentence))
    for value, sentence in fresh:
        replaced |= _note_value(scene, value, sentence, rejected)
    for record in rejected:
        scene.move(record, "stated", scene.reading.own[0])
    return replaced


def doubt_recent_values(scene: Scene) -> None:
    """A correction whose new value no rule recognized may still have corrected something."""
    cues = scene.reading.cues
    words = next(
        (
            sentence
            for sentence in scene.reading.own
            if sentence.cues & {"corrects", "disowns"} and not sentence.question
        ),
        None,
    )
    if (
        words is None
        or (words.bare and "changes" in words.cues)
        or "adds" in cues
        or not ("corrects" in cues or "hesitates" in cues or words.values)
    ):
        return
    given = {record.type for record in scene.records}
    for record in scene.near("customer", VALUE_TYPES, 1):
        if (
            record.source.event != scene.event
            and record.status == "current"
            and not record.replaces
            and ("changes" not in cues or record.type not in ("name", "id"))
            and not given - {"name", "number", "quantity"}
        ):
            scene.move(record, "stated", words)


def weigh_agent_reading(scene: Scene) -> None:
    """Where the customer's words left two values in doubt, "both" from the agent shows that they were heard as two."""
    cues = scene.reading.cues
    if "both" in cues and "amended" not in cues:
        for record in scene.near("customer", VALUE_TYPES, 0):
            if record.about and (earlier := scene.fold.records[record.about]).history[0].status == "current":
                scene.move(
                    earlier, "current", next(sentence for sentence in scene.reading.own if "both" in sentence.cues)
                )


def _note_value(scene: Scene, value: Value, sentence: Sentence, rejected: list[Record]) -> bool:
    known = _known(scene, value)
    named = next((record for record in rejected if _comparable(record, value) and record is not known), None)
    if named:
        rejected.remove(named)
        rivals, verdict = [named], "replaces"
    elif known and known.status in ("current", "disputed") and not apart(known.issue, scene.issue_of(sentence)):
        if "corrects" not in sentence.cues:
            return False
        rivals, verdict = _weigh(scene, value, sentence)
        verdict = "unsure" if verdict == "replaces" else verdict
    elif known and known.status == "superseded":  # mentioning the old address does not in itself bring it back
        successor = scene.fold.newest(known)
        if (
            sentence.question
            or _mentions(scene, successor)
            or "disowns" in sentence.cues
            or "negation" in cues_of(sentence.text.partition(",")[2] or sentence.text)
        ):
            return False
        rivals, verdict = [successor], "replaces" if sentence.cues & {"corrects", "changes"} else "unsure"
        if verdict == "unsure":
            scene.move(successor, "stated", value)
            _add(scene, value, sentence, "stated", about=successor)
            return False
    else:
        rivals, verdict = _weigh(scene, value, sentence)
    if verdict == "replaces":
        scene.move(rivals[0], "superseded", value)
        _add(scene, value, sentence, "current", rivals[0])
        _doubt_clauses_holding(scene, rivals[0], value)
        return True
    for rival in rivals if verdict == "unsure" else ():
        scene.move(rival, "stated", value)
        _doubt_clauses_holding(scene, rival, value)
    if known is None or known.status not in ("current", "disputed") or apart(known.issue, scene.issue_of(sentence)):
        _add(scene, value, sentence, _standing(value, sentence), about=rivals[0] if verdict == "unsure" else None)
    return False


def _standing(value: Value, sentence: Sentence) -> str:
    if "supposes" in sentence.cues:
        return "unconfirmed"
    doubtful = "unsure" in sentence.cues or (value.type == "number" and not (value.label and len(value.text) > 2))
    return "stated" if doubtful else "current"


def _weigh(scene: Scene, value: Value, sentence: Sentence) -> tuple[list[Record], Verdict]:
    """The earlier values that `value` may be replacing, and what the words settle about them."""
    issue = None if value.type == "id" else _issue(scene, value, sentence)
    if value.type == "number" and not (sentence.bare or value.label or scene.reading.cues & {"corrects", "hesitates"}):
        return [], "joins"
    types = _COUNTED if value.type == "number" else (value.type, "number") if value.type in _COUNTED else (value.type,)
    cues = scene.reading.cues
    reach = 10**9 if "corrects" in cues or value.type in _SINGULAR else NEAR
    rivals = [
        record
        for record in scene.near("customer", types, reach)
        if record.status in ("current", "stated", "disputed")
        and _comparable(record, value)
        and term_of(record.value) != value.term
        and (record.type == value.type or (scene.age(record) <= 1 and cues & {"corrects", "hesitates"}))
        and not apart(record.issue, issue)
    ]
    own = [record for record in rivals if record.source.event == scene.event]
    if (
        own and value.type != "name"
    ):  # "12 May, no wait, 16 May": only the words between the two can make one correct the other
        between = scene.reading.text[own[0].source.end : value.start]
        cues = cues_of(between)
        if "corrects" in cues and "adds" not in cues and len(terms_of(between)) <= 3:
            return own[:1], "replaces"
        if cues & {"corrects", "hesitates"} and "adds" not in cues:
            return own[:1], "unsure"
    rivals = [record for record in rivals if record not in own]
    return _weigh_earlier(scene, value, sentence, rivals, issue) if rivals else ([], "joins")


def _weigh_earlier(
    scene: Scene, value: Value, sentence: Sentence, rivals: list[Record], issue: str | None
) -> tuple[list[Record], Verdict]:
    cues = scene.reading.cues
    corrects, adds = "corrects" in cues, "adds" in sentence.cues or ("adds" in cues and "corrects" not in sentence.cues)
    if (
        adds
        and not corrects
        and not (value.type == "name" and any(_resembles(old.value, value.text) for old in rivals[:2]))
    ):
        return [], "joins"
    alike = [
        record
        for record in rivals
        if (
            _resembles(record.value, value.text)
            and value.type == "id"
            and value.label.lower() not in sentence.text.lower()
        )
        or not _named_differently(scene, record, value)
    ]
    if not alike:
        near = [record for record in rivals if scene.age(record) <= NEAR]
        return (near, "unsure") if near and (corrects or "hesitates" in cues) else ([], "joins")
    likely = _most_likely(scene, value, alike, issue)
    if not likely:
        return [], "joins"
    if (
        sentence.question
        and not corrects
        and value.type not in ("id", *_SINGULAR)
        and not cues & {"requests", "hesitates"}
        and len(scene.reading.own) == 1
    ):
        return likely, "joins"
    if len(likely) > 1 or adds or (sentence.question and not corrects) or sentence.cues & {"unsure", "supposes"}:
        return likely, "unsure"
    old = likely[0]
    if value.type in ("name", "text"):  # too many things have a name for nearness to single one out
        akin = _resembles(old.value, value.text) and scene.age(old) <= NEAR
        sure = corrects and bool((value.label and old.key) or (scene.age(old) <= 1 and len(alike) == 1))
        return likely, "replaces" if sure else "unsure" if (
            cues & {"corrects", "hesitates", "no", "disowns"} and (corrects or scene.age(old) <= NEAR)
        ) or (sentence.bare and scene.age(old) == 1 and value.label == old.key) or akin else "joins"
    starred = (
        scene.reading.text[value.end : value.end + 2].rstrip() == "*" and "*" not in scene.reading.text[: value.start]
    )
    if corrects or starred:
        led_up_to = "corrects" in cues_of(scene.reading.text[max(sentence.start, value.start - 20) : value.start])
        crowded = (
            not led_up_to and sum(other.type == value.type for own in scene.reading.own for other in own.values) > 1
        )
        in_passing = (
            value.type not in ("id", *_SINGULAR) and "corrects" not in sentence.cues and not _shares_subject(scene, old)
        )
        # "My mistake, the lens check was on 23 March" may bring in a second thing, not correct the first.
        said = scene.sentence_of(old)
        clause = next((part for part in sentence.clauses() if value in part.values), sentence)
        news = (
            sentence.terms.keys()
            - _GENERIC
            - _CORRECTING
            - terms_of(value.text).keys()
            - (said.terms.keys() if said else set())
        )
        new_subject = (
            value.type not in ("id", *_SINGULAR)
            and len(news) > 3
            and not led_up_to
            and "corrects" not in clause.cues
            and not _shares_subject(scene, old)
        )
        return likely, "unsure" if crowded or new_subject or (in_passing and scene.age(old) > 1) else "replaces"
    if scene.age(old) > NEAR:
        return likely, "unsure"
    terse = len(sentence.terms.keys() - terms_of(f"{value.text} {value.label}").keys() - _GENERIC) <= 1
    retyped = value.type in ("id", "phone", "email") and _resembles(old.value, value.text)
    if _failed_with(scene, old) or (
        "hesitates" in cues and "no" not in cues and scene.age(old) == 1 and (terse or (retyped and "disowns" in cues))
    ):
        return likely, "replaces"
    if (
        "disowns" in cues
        and scene.age(old) == 1
        and (retyped or sentence.bare or "hesitates" in cues)
        and "someone" not in cues
    ):
        return likely, "replaces"
    if "someone" in sentence.cues and not cues & {"disowns", "hesitates"} and value.type in (*_SINGULAR, "id"):
        return likely, "joins"  # "my husband is on ...", "hers is ..."
    if value.type in ("amount", "date", "time", "quantity", "percent", "number") and not _may_restate(
        scene, old, sentence, cues
    ):
        return likely, "joins"
    answers_new_question = scene.heard is not None and any(
        "adds" in question.cues or "other" in question.words for question in scene.heard.questions
    )
    return likely, "joins" if answers_new_question and "hesitates" not in cues else "unsure"


def _may_restate(scene: Scene, old: Record, sentence: Sentence, cues: set[str]) -> bool:
    """Amounts and dates come up all the time. One casts doubt on another only if it may be about the same thing."""
    return (
        scene.age(old) <= 1
        or _shares_subject(scene, old)
        or sentence.bare
        or bool(cues & {"hesitates", "disowns", "chooses", "requests", "prefers"})
        or len(scene.reading.own) > 1
        or "," in sentence.words
    )


def _shares_subject(scene: Scene, old: Record) -> bool:
    said = scene.sentence_of(old)
    subject = said.terms.keys() - _GENERIC - terms_of(old.value).keys() if said else set()
    return any(not subject.isdisjoint(own.terms) for own in scene.reading.own)


def _most_likely(scene: Scene, value: Value, rivals: list[Record], issue: str | None) -> list[Record]:
    """Narrow the rivals by each kind of evidence in turn. More than one left means that nothing settles it."""
    label = _label_terms(value.label)
    tests = (
        lambda record: issue is not None and record.issue == issue,
        lambda record: not label.isdisjoint(_label_terms(record.key)),
        lambda record: value.type in ("id", "phone", "email", "name") and _resembles(record.value, value.text),
        lambda record: _shares_subject(scene, record),
    )
    evidence = False
    for test in tests:
        if passing := [record for record in rivals if test(record)]:
            rivals, evidence = passing, True
    near = [record for record in rivals if scene.age(record) <= NEAR]
    if near:
        rivals = near
    elif value.type not in _SINGULAR and (not evidence or _answers_agent(scene, value, rivals)):
        return []
    current = [record for record in rivals if record.status != "stated"]
    return current or rivals[:1]


def _answers_agent(scene: Scene, value: Value, rivals: list[Record]) -> bool:
    """Whether the agent has just named another value of this type, which is then what the customer is correcting."""
    named = {
        other.term
        for sentence in (scene.heard.own if scene.heard else ())
        for other in sentence.values
        if other.type == value.type
    }
    return bool(named) and named.isdisjoint(term_of(record.value) for record in rivals)


def _add(
    scene: Scene,
    value: Value,
    sentence: Sentence,
    status: str,
    replaces: Record | None = None,
    about: Record | None = None,
) -> Record:
    issue = None if sentence.quoted else _issue(scene, value, sentence)
    if replaces and not issue:
        issue = value.text if replaces.issue == replaces.value else replaces.issue
    key = (replaces and replaces.key) or value.label or None
    kind = replaces.type if replaces and value.type == "number" else value.type
    source = scene.span(value)
    return scene.add(
        "fact", status, kind, value.text, "customer", source, key=key, issue=issue, replaces=replaces, about=about
    )


def _issue(scene: Scene, value: Value, sentence: Sentence) -> str | None:
    if named := scene.issue_named(value):
        return named
    if value.type in ("name", "text"):
        return None
    several = sum(other.type == "id" for other in sentence.values) > 1
    clause = next((part for part in sentence.clauses() if value in part.values), sentence) if several else sentence
    return scene.issue_of(clause)


def _known(scene: Scene, value: Value) -> Record | None:
    """The customer's earlier mention of the value. A date or an amount said long ago was probably about something else."""
    known = scene.fold.said.get(("customer", value.term))
    return known if known and (value.type in ("id", "name", *_SINGULAR) or scene.age(known) <= 12) else None


def _mentions(scene: Scene, record: Record) -> bool:
    term = term_of(record.value)
    return any(value.term == term for sentence in scene.reading.own for value in sentence.values)


def _is_rejected(text: str, value: Value, sentence: Sentence) -> bool:
    before = text[max(sentence.start, value.start - 60) : value.start]
    return bool(_REJECTS.search(before) or _CHANGE_FROM.search(before) or _REJECTED_AFTER.match(text, value.end))


def _comparable(record: Record, value: Value) -> bool:
    if "number" in (record.type, value.type):
        ids = "id" in (record.type, value.type)
        if record.type == "number" and value.type not in ("number", "quantity", "id"):
            return False
        return len(record.value) == len(value.text) if ids else record.type in _COUNTED and value.type in _COUNTED
    if record.type == value.type == "id" and not _label_terms(record.key) & _label_terms(value.label):
        return (
            abs(len(record.value) - len(value.text)) <= 2
            and record.value.lstrip("#").isdigit() == value.text.lstrip("#").isdigit()
        )
    return record.type == value.type and unit_of(record.type, record.value) == value.unit


def _label_terms(label: str | None) -> set[str]:
    return terms_of(label or "").keys() - _GENERIC


def _named_differently(scene: Scene, record: Record, value: Value) -> bool:
    """Only a real name counts, such as "billing address". The verb before a number does not."""
    old, new = _label_terms(record.key), _label_terms(value.label)
    said = scene.sentence_of(record)
    named = [
        other.named or (other.type == "id" and not ID_WORDS.isdisjoint(other.label.lower().split()))
        for other in (value, *(said.values if said else ()))
        if other is value or other.start == record.source.start
    ]
    return bool(old and new) and old.isdisjoint(new) and all(named)


def _resembles(old: str, new: str) -> bool:
    return abs(len(old) - len(new)) <= 2 and SequenceMatcher(None, old.lower(), new.lower()).ratio() >= 0.75


def _failed_with(scene: Scene, record: Record) -> bool:
    """Whether a tool has just failed to find the value, which makes the next one a second try."""
    calls = scene.near("tool", ("lookup",), 1)
    return any(call.status == "failed" and record.value.lstrip("#") in call.value for call in calls)


def _doubt_clauses_holding(scene: Scene, old: Record, new: Value) -> None:
    """A request or deadline that names the old value no longer stands as it was said."""
    for record in scene.fold.of_event[old.source.event]:
        if (
            record.type in ("request", "preference", "deadline")
            and old.value in record.value
            and new.text not in record.value
        ):
            scene.move(record, "stated", new)
