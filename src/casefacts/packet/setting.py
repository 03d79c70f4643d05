"""How a message stands in the dialogue, which decides how much its words are worth keeping."""

from dataclasses import dataclass

from casefacts.extract.reading import Reading, Sentence
from casefacts.history import Entry, History
from casefacts.packet import weights
from casefacts.packet.worth import worth
from casefacts.records.record import Record

HARD_TYPES = frozenset({"id", "amount", "email", "phone", "address", "date", "time", "percent", "url"})
_YOU = frozenset({"you", "your", "youre", "youll"})


@dataclass(frozen=True, slots=True)
class Setting:
    speaker: str
    words: float
    values: float
    idle: bool = False  # about nothing in the case, or the reply to such a message
    agreed: bool = False  # a read-back, to which the customer said yes
    reports: bool = False  # the agent's account of an action or a failure
    crowd: int = 0  # how many values an agent's message lists

    def worth(self, sentence: Sentence) -> dict[str, float]:
        words, values, names = self.words, self.values, 1.0
        if sentence.quoted:
            words, values = words * 0.2, values * 0.5
        elif sentence.question and self.speaker != "Customer":
            words *= 0.5
        if self.speaker == "Agent":
            values /= max(1.0, self.crowd / weights.CROWD) ** weights.LISTED
            names = weights.AGENT_NAMES
            theirs = not _YOU.isdisjoint(sentence.words) or "remedy" in sentence.cues
            if theirs and self.crowd <= 2 and any(value.type in ("id", "amount") for value in sentence.values):
                values = max(values, weights.YOURS)
        return worth(sentence, words, values, names)


def setting_of(history: History, entry: Entry) -> Setting:
    reading = history.reading(entry.message.event)
    if entry.by_customer:
        idle = is_idle(history, entry)
        aside = idle and any(sentence.question for sentence in reading.sentences)  # it matters little once answered
        return Setting("Customer", *((weights.ASIDE_WORDS, weights.ASIDE_VALUES) if aside else (1.0, 1.0)), idle=idle)
    values = [value for sentence in reading.sentences for value in sentence.values]
    accepted = bool(values and entry.answered_in) and _accepts(history.reading(entry.answered_in), reading)
    # A read-back, in any words or language: several values, of which the customer gave at least one.
    repeats = 1 < len(values) < 10 and any(("customer", value.term) in history.fold.said for value in values)
    calls = history.fold.recent("tool", "call", "approval", "lookup") if entry.after_tools else ()
    reports = any(record.turn == entry.turn for record in calls)
    if accepted and ("reads_back" in reading.cues or (repeats and "reports" not in reading.cues)):
        return Setting("Agreed", weights.AGREED_WORDS, weights.AGREED_VALUES, agreed=True, reports=reports)
    if accepted:
        trust = weights.AGENT_WORDS, weights.ACCEPTED_VALUES
    elif entry.after_tools:
        trust = weights.REPORT_WORDS, weights.REPORT_VALUES
    elif entry.heard and not reading.questions and is_idle(history, history.entries[entry.heard]):
        return Setting("Agent", weights.ASIDE_REPLY_WORDS, weights.ASIDE_REPLY_VALUES, idle=True, crowd=len(values))
    else:
        trust = weights.AGENT_WORDS, weights.AGENT_VALUES
    return Setting("Agent", *trust, reports=reports, crowd=len(values))


def is_idle(history: History, entry: Entry) -> bool:
    """A customer's message that answers nothing, sets no tool going, and leaves no value or request behind."""
    reply = history.entries.get(entry.answered_in)
    if reply and (reply.after_tools or reply.message.calls):
        return False
    for record in history.fold.of_event.get(entry.message.event, ()):
        if is_hard(record) or record.type in ("request", "preference") or record.kind == "constraint":
            return False
    if not (entry.heard and history.reading(entry.heard).questions):
        return True
    reading = history.reading(entry.message.event)
    return "yes" not in reading.cues and all(sentence.question or not sentence.terms for sentence in reading.sentences)


def is_hard(record: Record) -> bool:
    return record.type in HARD_TYPES and record.value.lower() not in ("today", "tonight", "yesterday")


def _accepts(answer: Reading, proposal: Reading) -> bool:
    """A plain yes, to a message that did not end by asking about something else."""
    own = answer.own
    if not own or "yes" not in own[0].cues or "but" in own[0].words:
        return False
    return not answer.cues & {"corrects", "hesitates", "no", "changes"} and "else" not in proposal.sentences[-1].words
