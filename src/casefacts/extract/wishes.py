"""What the customer asks for or chooses, and what becomes of it when they speak again."""

import re

from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene, apart
from casefacts.language.cues import stem_class
from casefacts.language.words import terms_of
from casefacts.records.record import Record, Source

NEAR = 2
STANDING = ("open", "current")
_VERBS = stem_class("verb")
_CONTRAST = re.compile(r"(?i)(?:,? (?:instead of|rather than|and not)|, not) (?!sure)")
_WANTS_DONE = re.compile(r"(?i)\b(?:like|want|need) (?:\w+ ){1,4}?(?:\w{3,}ed|sent|paid|put|taken)\b(?: \w+){0,4}\W*$")
_AND_ASKS = [["and", verb] for verb in ("can", "could", "is", "are", "does", "do", "will")]
_ANOTHER_ORDER = re.compile(r"(?i)and order #?[a-z-]{0,8}\d[\w-]{3}")  # a noun here, not a second request
_DISMISSES = re.compile(r"(?i)(?:\w+ )?(?:forget|scratch|scrap|ignore|never ?mind|cancel that|no more|skip)\b")


def note_wishes(scene: Scene, taken: list[Sentence], corrected_a_value: bool) -> bool:
    """Record requests and preferences. True if the message bore on an earlier one."""
    own = [sentence for sentence in scene.reading.own if sentence not in taken]
    wishes = [wish for sentence in own for wish in _wishes(sentence)]
    earlier = [
        record
        for record in scene.near("customer", ("request", "preference", "text"), 10**9 if _turns_back(scene) else NEAR)
        if record.status in (*STANDING, "stated") and record.source.event != scene.event
    ]
    replaced, doubted = None, False
    if earlier and own and not corrected_a_value:
        replaced, doubted = _weigh(scene, own, wishes, earlier)
    if (
        (replaced or (own and _ends_on_a_fragment(own) and (doubted or _after_a_reason(scene, own))))
        and not wishes
        and (choice := _choice(own))
    ):
        wishes = [choice]
    for wish in wishes:
        if "requests" in wish.cues or _WANTS_DONE.search(wish.text):
            scene.quote("task", "open", "request", "customer", wish, replaced)
        else:
            scene.quote("fact", "current", "preference", "customer", wish, replaced)
        replaced = None
    return doubted


def _after_a_reason(scene: Scene, own: list[Sentence]) -> bool:
    return (
        len(own) > 1 and not (scene.heard and scene.heard.questions) and not own[-1].values and len(own[-1].terms) > 1
    )


def _ends_on_a_fragment(own: list[Sentence]) -> bool:
    last = own[-1].clauses()[-1]
    words = [word for word in last.words if word.isalnum()]
    return (
        not last.question
        and 0 < len(words) <= 3
        and len(last.terms) >= len(words) - 1
        and bool(last.terms)
        and last.cues <= {"ready", "succeeds", "remedy"}
    )


def _turns_back(scene: Scene) -> bool:
    return bool(scene.reading.cues & {"changes", "withdraws"})


def _wishes(sentence: Sentence) -> list[Sentence]:
    if not _is_wish(sentence) or (not sentence.terms and "requests" not in sentence.cues):
        return []
    clauses = sentence.clauses()
    wishes = [
        clause
        for clause in clauses
        if _is_wish(clause) and not (_DISMISSES.match(clause.text) or _ANOTHER_ORDER.match(clause.text))
    ]
    # A sentence is cut only to part two requests, or to leave out what is being turned down.
    if len(wishes) > 1 or any(
        _DISMISSES.match(clause.text) or "negation" in clause.cues for clause in clauses if clause not in wishes
    ):
        return [_without_contrast(wish) for wish in wishes if wish.terms]
    return [_without_contrast(sentence)]


def _is_wish(words: Sentence) -> bool:
    if "requests" in words.cues:
        return words.words[0] not in ("do", "would", "will", "should") or words.words[1:2] not in (["i"], ["we"])
    short_choice = "chooses" in words.cues and 0 < len(words.terms) <= 4 and "yes" not in words.cues
    return (
        not words.question
        and not ("someone" in words.cues and "concedes" not in words.cues)
        and ("prefers" in words.cues or "concedes" in words.cues or short_choice)
    )


def _without_contrast(words: Sentence) -> Sentence:
    contrast = _CONTRAST.search(words.text)
    kept = words.part(0, contrast.start()) if contrast else words
    return kept if kept.terms else words


def _choice(own: list[Sentence]) -> Sentence | None:
    """After "scratch that", the new choice is the last thing said that is neither a question nor a refusal."""
    for sentence in reversed(own):
        for clause in reversed(sentence.clauses() if not sentence.question else []):
            if clause.terms and "negation" not in clause.cues and not _DISMISSES.match(clause.text):
                return _without_contrast(clause) if "withdraws" not in clause.cues else None
    return None


def _weigh(
    scene: Scene, own: list[Sentence], wishes: list[Sentence], earlier: list[Record]
) -> tuple[Record | None, bool]:
    """The earlier wish that this message certainly replaces, and whether it bore on any."""
    cues = {cue for sentence in own for cue in sentence.cues if cue != "adds" or _adds_a_wish(sentence, wishes)}
    statements = [sentence for sentence in own if not sentence.question and sentence.terms]
    words = wishes[-1] if wishes else statements[-1] if statements else own[-1]
    issue = scene.issue_of(words)
    said = {term for sentence in own for term in sentence.terms} - _VERBS
    earlier = [record for record in earlier if not apart(record.issue, issue)]
    on_subject = [record for record in earlier if not said.isdisjoint(terms_of(record.value))]
    near = [record for record in earlier if scene.age(record) <= NEAR]
    latest = [record for record in near if scene.age(record) == 1 and record.status in STANDING]
    if "insists" in cues or not (statements or wishes or cues & {"changes", "withdraws", "resolved"}):
        return None, False
    if _turns_back(scene) and "adds" not in cues:
        rivals = [record for record in on_subject if record in near] or latest or near or on_subject
        rivals = [record for record in rivals if record.status != "stated"] or rivals
        asks_only = words.question and "requests" not in words.cues
        if len(rivals) == 1 and rivals[0] in near and not asks_only and "unsure" not in cues:
            scene.move(rivals[0], _withdrawn(rivals[0]), words)
            return rivals[0], True
    elif _gives_way(scene, latest, wishes, cues):
        scene.move(latest[0], _withdrawn(latest[0]), words)
        return latest[0], True
    elif "adds" in cues and not cues & {"corrects", "changes"}:
        return None, False
    else:
        rivals = [record for record in near if _may_undo(scene, record, cues, statements, wishes)]
    for rival in rivals:
        scene.move(rival, "stated", words)
        scene.remark(rival, words)
    return None, bool(rivals)


def _adds_a_wish(sentence: Sentence, wishes: list[Sentence]) -> bool:
    """An "also" marks a second wish only in the sentence that makes it."""
    return any(sentence.start <= wish.start < sentence.end for wish in wishes) or not (
        wishes or sentence.question or "negation" in sentence.cues
    )


def _withdrawn(wish: Record) -> str:
    return "cancelled" if wish.kind == "task" else "superseded"


def _gives_way(scene: Scene, latest: list[Record], wishes: list[Sentence], cues: set[str]) -> bool:
    """A choice that nobody asked for, and that compares or concedes, straight after another: "Monthly then."."""
    if len(latest) != 1 or latest[0].type == "text" or (scene.heard and scene.heard.questions):
        return False
    return len(wishes) == 1 and "concedes" in wishes[0].cues and not cues & {"adds", "unsure", "someone", "insists"}


def _may_undo(
    scene: Scene, earlier: Record, cues: set[str], statements: list[Sentence], wishes: list[Sentence]
) -> bool:
    """People change their minds without saying so, so a fresh statement straight after a choice might be that."""
    asked = scene.heard is not None and bool(scene.heard.questions)
    news = [sentence for sentence in statements if not (asked and sentence.bare) and "yes" not in sentence.cues]
    if (
        "corrects" in cues
        or ("resolved" in cues and not scene.near("tool", ("call",), scene.age(earlier)))
        or (news and earlier.type != "text" and cues & {"hesitates", "no"} and scene.age(earlier) == 1)
    ):
        return True
    if earlier.type == "text" or wishes:
        another_job = (
            earlier.type == "request" and all("requests" in wish.cues for wish in wishes) and scene.age(earlier) > 1
        )
        return bool(wishes) and not another_job and (earlier.type != "text" or not asked)
    failed = any(call.status == "failed" for call in scene.near("tool", ("call", "lookup"), scene.age(earlier)))
    if scene.reading.questions and not cues & {"hesitates", "no"} and scene.reading.own[0].question:
        return False
    if earlier.replaces or scene.fold.changed_a_wish(earlier) or not news or failed or scene.age(earlier) > 1:
        return False
    # A last word with no verb of its own is how a new choice often comes: "With my back? Home visit."
    ends_on_a_choice = len(news[-1].terms) <= 3 and sum(len(sentence.clauses()) for sentence in scene.reading.own) > 1
    return ends_on_a_choice or not news[-1].english or (earlier.type == "preference")


def note_unanswered(scene: Scene, used_a_tool: bool) -> None:
    """A question stays open when the reply puts it off, or answers only its neighbor."""
    if scene.heard is None:
        return
    questions = [
        clause
        for sentence in scene.heard.own
        if sentence.question or "asks" in sentence.cues
        for clause in _separate_questions(sentence)
        if "requests" not in clause.cues and clause.terms
    ]
    reply = {term for sentence in scene.reading.own for term in sentence.terms}
    missed = [question for question in questions if reply.isdisjoint(question.terms) and len(question.terms) > 1]
    if "defers" in scene.reading.cues:
        missed = missed or questions[-1:]
    elif len(missed) == len(questions) or (scene.reading.questions and not used_a_tool):
        return
    made = {record.source.start for record in scene.fold.of_event.get(scene.heard_in, ())}
    for question in missed:
        if question.start not in made:
            scene.add(
                "task",
                "open",
                "question",
                question.text,
                "customer",
                Source(scene.heard_in, question.start, question.end),
            )


def _separate_questions(sentence: Sentence) -> list[Sentence]:
    clauses = [clause for clause in sentence.clauses() if "asks" in clause.cues or clause.words[:2] in _AND_ASKS]
    return clauses if len(clauses) > 1 else [sentence]


def weigh_answers(scene: Scene) -> None:
    """An open question is no longer certainly open once the agent speaks to its subject."""
    if "defers" in scene.reading.cues:
        return
    for record in [record for record in scene.fold.recent("customer", "question") if record.status == "open"][:8]:
        subject = terms_of(record.value)
        for sentence in scene.reading.own:
            if not sentence.question and 2 * len(subject.keys() & sentence.terms.keys()) >= len(subject):
                scene.move(record, "stated", sentence)
                scene.remark(record, sentence, "agent")
