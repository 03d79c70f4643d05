"""What is said without the authority to make it so: guesses, offers, and approvals that are only claimed."""

from casefacts.extract.reading import Sentence
from casefacts.extract.scene import Scene
from casefacts.extract.values import VALUE_TYPES
from casefacts.language.cues import cues_of
from casefacts.language.words import terms_of

_COMMITS = frozenset({"offers", "promises", "approval", "will"})  # a person's word is kept, however it is put
_WISHING = frozenset({"prefers", "requests", "concedes", "chooses", "changes", "corrects"})


def note_agent_words(scene: Scene, used_a_tool: bool) -> None:
    for sentence in scene.reading.own:
        cues = sentence.cues
        if "reversal" in cues:
            for record in (*scene.near("tool", ("approval",), 10**9), *scene.near("agent", ("offer",), 4)):
                if record.status in ("approved", "proposed") and not sentence.terms.keys().isdisjoint(
                    terms_of(record.value)
                ):
                    scene.remark(record, sentence, "agent")
                    scene.move(record, "stated", sentence)
        if "negation" in cues or used_a_tool:
            for claim in scene.near("customer", ("claim",), 0):
                scene.remark(claim, sentence, "agent")
        if scene.speaker == "representative" and cues & _COMMITS and not sentence.question and sentence.terms:
            scene.quote("commitment", "proposed", "offer", "representative", sentence)
        elif _is_offer(sentence, used_a_tool):
            scene.quote("commitment", "proposed", "offer", scene.speaker, sentence)
        elif "guesses" in cues and sentence.terms and not used_a_tool:
            scene.quote("fact", "unconfirmed", "guess", "agent", sentence)
        else:
            _note_values(scene, sentence)


def _is_offer(sentence: Sentence, used_a_tool: bool) -> bool:
    cues = sentence.cues
    if "promises" in cues:
        return True
    worth_something = "remedy" in cues or (
        "gives" in cues and any(value.type in ("amount", "percent") for value in sentence.values)
    )
    if not worth_something or (used_a_tool and "offers" not in cues):
        return False
    refusal = "negation" in cues and not any(
        "offers" in part.cues and "negation" not in part.cues for part in sentence.clauses()
    )
    return not refusal and ("offers" in cues or ("approval" in cues and not sentence.question))


def _note_values(scene: Scene, sentence: Sentence) -> None:
    """The agent's word alone makes no value current."""
    for value in sentence.values:
        if value.type in ("name", "number", "text", "quantity"):
            continue
        if all((by, value.term) not in scene.fold.said for by in ("customer", "agent", "tool")):
            issue = scene.issue_named(value)
            scene.add(
                "fact",
                "stated",
                value.type,
                value.text,
                "agent",
                scene.span(value),
                key=value.label or None,
                issue=issue,
            )


def weigh_reply_to_guess(scene: Scene) -> None:
    guesses = [guess for guess in scene.fold.recent("agent", "guess") if guess.status == "unconfirmed"]
    own, cues = scene.reading.own, scene.reading.cues
    if not guesses or not own:
        return
    first = own[0]
    for guess in guesses:
        subject = terms_of(guess.value)
        about = next((s for s in own if not s.question and sum(subject.get(term, 0) for term in s.terms) >= 1), None)
        if scene.age(guess) > 1:
            if about:
                scene.remark(guess, about)
            continue
        questions = scene.heard.questions if scene.heard else []
        # A yes or no answers the guess only if nothing else was asked.
        asked_else = any(
            len(question.terms) > 2 and subject.keys().isdisjoint(question.terms) for question in questions
        )
        alone = len([other for other in guesses if scene.age(other) <= 1]) == 1 and not asked_else
        if "unsure" in cues:
            scene.remark(guess, next(sentence for sentence in own if "unsure" in sentence.cues))
        elif "no" in first.cues:
            scene.move(guess, "superseded" if alone else "stated", first)
            scene.remark(guess, own[1] if len(own) > 1 and not first.terms else first)
        elif (
            alone
            and "negation" not in first.cues
            and "unsure" not in first.cues
            and ("affirms" in first.cues or (questions and "yes" in first.cues))
        ):
            scene.move(guess, "current", first)
        elif words := about or next((s for s in own if _may_answer(s, guess.value)), None):
            scene.move(guess, "stated", words)
            scene.remark(guess, words)


def _may_answer(sentence: Sentence, guess: str) -> bool:
    if sentence.question:
        return False
    plain_yes = "yes" in sentence.cues and sentence.words[0] not in ("ok", "okay", "alright", "right", "fine", "great")
    rival = any(value.type in VALUE_TYPES[:-1] for value in sentence.values) and not guess[1:].islower()
    return (
        plain_yes
        or rival
        or ("describes" in sentence.cues and "negation" not in sentence.cues)
        or bool(sentence.cues & {"corrects", "affirms"})
        or "actually" in sentence.words
        or not sentence.english
    )


def note_suppositions(scene: Scene) -> None:
    """What the customer only thinks, or has heard, is as unconfirmed as the agent's guess."""
    for sentence in scene.reading.own:
        if (
            "supposes" in sentence.cues
            and len(sentence.terms) > 1
            and not sentence.question
            and not sentence.cues & _WISHING
        ):
            scene.quote("fact", "unconfirmed", "guess", "customer", sentence)


def note_claimed_approvals(scene: Scene) -> list[Sentence]:
    """That someone approved something, on the customer's word, is a proposal until a record says more."""
    claims = [
        sentence
        for sentence in scene.reading.own
        if "approval" in sentence.cues
        and not sentence.question
        and not sentence.cues & {"until", "later", "negation"}
        and ("remedy" in sentence.cues or any(value.type in ("amount", "percent") for value in sentence.values))
    ]
    for sentence in claims:
        scene.quote("commitment", "proposed", "claim", "customer", sentence)
    return claims


def weigh_reply_to_offer(scene: Scene) -> None:
    own = [sentence for sentence in scene.reading.own if not sentence.question]
    for offer in scene.near("agent", ("offer",), 1) if own else ():
        if offer.status == "proposed":
            scene.remark(offer, own[0])
            if "no" in own[0].cues and "promises" not in cues_of(offer.value):
                scene.move(offer, "stated", own[0])
