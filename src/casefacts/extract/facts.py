"""The customer's values, each recorded with its span and with what it does to the ones before it."""

import re

from casefacts.extract import contradictions
from casefacts.extract.corrections import NEAR, SINGULAR, Comparison, Verdict, comparable
from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.extract.values import VALUE_TYPES, Value
from casefacts.language.cues import cues_of
from casefacts.language.words import term_of
from casefacts.records.record import Record

_REJECTED_BEFORE = re.compile(
    r"(?:\b(?:not|isn['’]?t|wasn['’]?t|instead of|rather than|no longer|ignore|forget|pas|nicht|statt|en vez de|não)"
    r"(?: (?:the|to|at|on|in|for|from|my|order))*|不是) ?$"
    r"|\b(?:chang|switch|swap|updat|mov|correct|amend|reschedul|replac|push)\w* (?:.{0,40} )?from $",
    re.IGNORECASE,
)
_REJECTED_AFTER = re.compile(
    r" ?(?:(?:is|was) (?:wrong|incorrect|a typo|a mistake|(?:my|our|the) old)|ではなく|じゃなく)", re.IGNORECASE
)
_RIGHT_AFTER_ALL = re.compile(r"(?i)\b(?:was|is) (?:the )?(?:right|correct)\b|\bafter all\b")
_MOST_WEIGHED = 48  # each value is held against those before it, so past this many a message is only a list
# A date or an amount said more turns ago than this was probably about something else.
_REMEMBERED = 12


def note_values(scene: Scene) -> bool:
    """Record the values of a customer's message. True if one of them took an earlier one's place."""
    text = scene.reading.text
    rejected: list[Record] = []
    fresh: list[tuple[Value, Sentence]] = []
    for sentence in scene.reading.sentences:
        # A value in quoted mail, in a claim of approval or in words aimed at the model settles nothing.
        settles = not (sentence.quoted or "commands" in scene.reading.cues or "approval" in sentence.cues)
        for value in sentence.values:
            if len(fresh) + len(rejected) >= _MOST_WEIGHED:
                if not _known(scene, value):
                    scene.add("fact", "stated", value.type, value.text, "customer", scene.span(value))
                continue
            before = text[max(sentence.start, value.start - 60) : value.start]
            if settles and not (_REJECTED_BEFORE.search(before) or _REJECTED_AFTER.match(text, value.end)):
                fresh.append((value, sentence))
                continue
            record = _known(scene, value) or _add(scene, value, sentence, "stated")
            rejected += [record] if settles else []
    replaced = [_note_value(scene, value, sentence, rejected) for value, sentence in fresh]
    for record in rejected:
        scene.move(record, "stated", scene.reading.own[0])
    return any(replaced)


def doubt_recent_values(scene: Scene) -> None:
    """A correction whose new value no rule recognized may still have corrected something."""
    cues = scene.reading.cues
    words = next((own for own in scene.reading.own if own.cues & {"corrects", "disowns"} and not own.question), None)
    if words is None or "adds" in cues or not (cues & {"corrects", "hesitates"} or words.values):
        return
    if (words.bare and "changes" in words.cues) or {r.type for r in scene.records} - {"name", "number", "quantity"}:
        return
    for record in scene.near("customer", VALUE_TYPES, 1):
        identifies = "changes" in cues and record.type in ("name", "id")  # a change of mind does not change who you are
        if record.source.event != scene.event and record.status == "current" and not (record.replaces or identifies):
            scene.move(record, "stated", words)


def weigh_agent_reading(scene: Scene) -> None:
    """Where the customer's words left two values in doubt, "both" from the agent shows that they were heard as two."""
    both = next((sentence for sentence in scene.reading.own if "both" in sentence.cues), None)
    for record in scene.near("customer", VALUE_TYPES, 0) if both and "amended" not in scene.reading.cues else ():
        if both and record.about and (earlier := scene.fold.records[record.about]).history[0].status == "current":
            scene.move(earlier, "current", both)


def _note_value(scene: Scene, value: Value, sentence: Sentence, rejected: list[Record]) -> bool:
    known, issue = _known(scene, value), _issue(scene, value, sentence)
    if declared := contradictions.contradicted(scene, value, sentence, issue):
        contradictions.dispute(scene, declared, value.text, value.type, value)
        return False
    if known and apart(known.issue, issue):
        known = None
    status = _standing(value, sentence)
    verdict: Verdict
    if named := next((record for record in rejected if comparable(record, value) and record is not known), None):
        rejected.remove(named)  # "B, not A"
        rivals, verdict = [named], "replaces"
    elif known and known.status == "superseded":
        rivals, verdict, status = [scene.fold.newest(known)], _going_back(scene, sentence, known), "stated"
        if verdict == "joins":
            return False
    elif known and known.status != "stated" and "corrects" not in sentence.cues:
        return False
    else:
        rivals, verdict = Comparison(scene, value, sentence, issue).weigh()
        verdict = "unsure" if known and verdict == "replaces" else verdict
    for rival in () if verdict == "joins" else rivals:
        scene.move(rival, "superseded" if verdict == "replaces" else "stated", value)
        _doubt_clauses_holding(scene, rival, value)
    if verdict == "replaces":
        _add(scene, value, sentence, "current", replaces=rivals[0])
    elif known is None or known.status not in ("current", "disputed"):
        _add(scene, value, sentence, status, about=rivals[0] if verdict == "unsure" else None)
    return verdict == "replaces"


def _going_back(scene: Scene, sentence: Sentence, old: Record) -> Verdict:
    """Mentioning the old address does not in itself bring it back."""
    current = term_of(scene.fold.newest(old).value)
    names_both = any(value.term == current for own in scene.reading.own for value in own.values)
    negated = "negation" in cues_of(sentence.text.partition(",")[2] or sentence.text)
    if sentence.question or names_both or negated or "disowns" in sentence.cues:
        return "joins"
    was_right = _RIGHT_AFTER_ALL.search(sentence.text) and scene.age(scene.fold.newest(old)) <= NEAR
    return "replaces" if was_right or sentence.cues & {"corrects", "changes"} else "unsure"


def _standing(value: Value, sentence: Sentence) -> str:
    if "supposes" in sentence.cues:
        return "unconfirmed"
    stray_number = value.type == "number" and not (value.label and len(value.text) > 2)
    return "stated" if stray_number or "unsure" in sentence.cues else "current"


def _add(
    scene: Scene,
    value: Value,
    sentence: Sentence,
    status: str,
    replaces: Record | None = None,
    about: Record | None = None,
) -> Record:
    issue, key, kind = None if sentence.quoted else _issue(scene, value, sentence), value.label or None, value.type
    if replaces:
        issue = issue or (value.text if replaces.issue == replaces.value else replaces.issue)
        key, kind = replaces.key or key, replaces.type if kind == "number" else kind
    span = scene.span(value)
    return scene.add("fact", status, kind, value.text, "customer", span, key, issue, replaces, about)


def _issue(scene: Scene, value: Value, sentence: Sentence) -> str | None:
    if value.type in ("name", "text"):
        return None
    if sum(other.type == "id" for other in sentence.values) > 1:
        sentence = next((clause for clause in sentence.clauses() if value in clause.values), sentence)
    return scene.issue_named(value) or scene.issue_of(sentence)


def _known(scene: Scene, value: Value) -> Record | None:
    known = scene.fold.said.get(("customer", value.term))
    return known if known and (value.type in ("id", "name", *SINGULAR) or scene.age(known) <= _REMEMBERED) else None


def _doubt_clauses_holding(scene: Scene, old: Record, new: Value) -> None:
    """A request or deadline that names the old value no longer stands as it was said."""
    for record in scene.fold.of_event[old.source.event]:
        names_only_the_old = old.value in record.value and new.text not in record.value
        if names_only_the_old and record.type in ("request", "preference", "deadline"):
            scene.move(record, "stated", new)
