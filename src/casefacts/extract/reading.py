"""A message's text, read once: its sentences, with their words, cues and values. Both extraction and ranking use it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import sentencex

from casefacts.extract import labels, quoting, secrets, values
from casefacts.extract.values import Value
from casefacts.language import cues
from casefacts.language.words import FOREIGN, KNOWN, PAUSES, terms, terms_of, tokens

LONGEST_SENTENCE = 400
MOST_SENTENCES = 400  # of a longer message the start and the end are read; recall still has all of it
_LINE = re.compile(r"[^\n\r\u2028\u2029\x0b\x0c\x85]+")
_BULLET = re.compile(r"(?:[-*•+]|\d{1,2}[.)]|#{1,6}|>+) +")
_MORE_SENTENCES = re.compile(r"[.!?。！？؟।].")
_BOUNDARY_MISSED = re.compile(
    r"(?<=[a-z0-9)]{2}[.!?]) +(?=[a-z])(?<!\betc\. )(?<!\bapprox\. )(?<!\bno\. )(?<!\b[ds]t\. )"
)
_CLAUSE_BREAK = re.compile(r"[,;，、،]\s|[，、]| [-–—] | (?=(?:but|and|so|because|though) )")
_ANSWER_LEAD = re.compile(r"(?i)(?:(?:yes|yeah|sure|ok|okay),? )?(?:(?:it is|it['’]?s) )?")
_WANTS = re.compile(
    r"(?i)\b(?:please|needs?|requires?|enter|type|give|provide|send|tell|read|confirm|verify|share|what)\b|:$"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class Sentence:
    start: int
    end: int
    text: str
    words: list[str]
    terms: dict[str, float]
    cues: set[str]
    values: list[Value]
    question: bool
    quoted: bool = False  # not the speaker's own words now
    bare: bool = False  # a short answer that means little without its question
    depth: int = 0  # how deep in a list it stands

    @property
    def english(self) -> bool:
        """Whether the English cues can be trusted to have noticed what it says."""
        words = [word for word in self.words if word not in PAUSES and not word.isdigit()]
        english = sum(word in KNOWN and word not in FOREIGN for word in words)
        return english > sum(word in FOREIGN or not word.isascii() for word in words) or (
            len(words) < 3 and self.text.isascii()
        )

    def clauses(self) -> list["Sentence"]:
        edges = [0, *(place for match in _CLAUSE_BREAK.finditer(self.text) for place in match.span()), len(self.text)]
        if len(edges) == 2:
            return [self]
        spans = zip(edges[::2], edges[1::2], strict=True)
        return [self.part(start, end) for start, end in spans if self.text[start:end].strip()]

    def part(self, start: int, end: int) -> "Sentence":
        text, first, last = self.text[start:end], self.start + start, self.start + end
        words = tokens(text)
        inside = [value for value in self.values if first <= value.start and value.end <= last]
        return Sentence(first, last, text, words, terms(words), cues.find(words), inside, self.question, self.quoted)


@dataclass(slots=True)
class Reading:
    text: str  # with secrets hidden
    sentences: list[Sentence]
    secrets: list[secrets.Span]
    cues: set[str] = field(default_factory=set)  # of the speaker's own sentences
    questions: list[Sentence] = field(default_factory=list)  # what it asks the other side

    @property
    def own(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if not sentence.quoted]

    def sentence_at(self, place: int) -> Sentence | None:
        return next((sentence for sentence in self.sentences if sentence.start <= place < sentence.end), None)


def read(
    text: str,
    heard: Reading | None = None,
    known_secrets: Iterable[str] = (),
    skip: int = 0,
    ids: Mapping[str, str] | None = None,
) -> Reading:
    """Read `text` from `skip` on. `heard` is the message that it may be answering, `ids` a profile's formats."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    question = " ".join(sentence.text for sentence in heard.questions) if heard else ""
    last = heard.sentences[-1].text if heard and heard.sentences else ""
    # "Use a long password" asks for nothing, so the sentence that follows it is no secret. A bare reply may be one.
    prompt = question or (last if _WANTS.search(last) or text.count(" ") < 3 else "")
    hidden = [(skip + start, skip + end) for start, end in secrets.find(text[skip:], prompt, known_secrets)]
    text = secrets.hide(text, hidden)
    quoted = [(skip + start, skip + end) for start, end in quoting.quoted_spans(text[skip:])]
    spans = list(_sentence_spans(text, skip))
    if len(spans) > MOST_SENTENCES:
        del spans[MOST_SENTENCES // 2 : -MOST_SENTENCES // 2]
    reading = Reading(text, [_sentence(text, *span, ids) for span in spans], hidden)
    for sentence in reading.sentences:
        if quoted and any(start < sentence.end and sentence.start < end for start, end in quoted):
            sentence.quoted = True
            continue
        reading.cues |= sentence.cues
        if (sentence.question or "solicits" in sentence.cues) and sentence.terms:
            reading.questions.append(sentence)
    if heard:  # a name or a code may also come unasked, on a line of its own
        _read_answers(reading, question)
    return reading


def _sentence_spans(text: str, skip: int) -> Iterator[tuple[int, int, int]]:
    for line in _LINE.finditer(text, skip):
        body = line[0].lstrip()
        position = line.end() - len(body)
        bullet = _BULLET.match(body)
        depth = 1 + position - line.start() if bullet else 0
        if bullet:
            position, body = position + bullet.end(), body[bullet.end() :]
        for piece in _split(body):
            position = text.find(piece, position)
            yield position, position + len(piece), depth
            position += len(piece)


def _split(line: str) -> Iterator[str]:
    if not _MORE_SENTENCES.search(line):
        pieces: Iterable[str] = (line,)
    else:  # sentencex waits for a capital, which people in a chat often leave out
        pieces = (piece for part in sentencex.segment("en", line) for piece in _BOUNDARY_MISSED.split(part))
    for piece in pieces:
        start = 0
        while len(piece) - start > LONGEST_SENTENCE:
            low, high = start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE
            cut = piece.rfind(", ", low, high) + 1 or piece.rfind(" ", low, high) + 1 or high
            if part := piece[start:cut].strip():
                yield part
            start = cut
        if part := piece[start:].strip():
            yield part


def _sentence(text: str, start: int, end: int, depth: int, ids: Mapping[str, str] | None) -> Sentence:
    body = text[start:end]
    words = tokens(body)
    found = cues.find(words)
    held = values.find(body, words, start)
    line = labels.own_line(body, start, held) if ":" in body or "：" in body else None
    if line:
        held = [line]
    else:
        for value in held:
            labels.label_from_words(value, text[max(start, value.start - 60) : value.start])
    for label, pattern in ids.items() if ids else ():
        for match in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", body):
            own = Value("id", start + match.start(), start + match.end(), match[0], label, named=True, in_format=True)
            held = sorted([*(v for v in held if v.end <= own.start or v.start >= own.end), own], key=lambda v: v.start)
    question = body.rstrip("\"')* ")[-1:] in ("?", "？", "؟") or ("asks" in found and body[-1] not in ".!")
    return Sentence(start, end, body, words, terms(words), found, held, question, depth=depth)


def _read_answers(reading: Reading, question: str) -> None:
    answers: list[Value] = []
    own = reading.own
    for sentence in own:
        if sentence.question or secrets.HIDDEN in sentence.text:
            continue
        if sentence.values and question:
            inside = {term for value in sentence.values for term in terms_of(value.text)}
            sentence.bare = len(sentence.terms.keys() - inside) <= 1 and "negation" not in sentence.cues
            opening = [
                value for value in sentence.values[:1] if value.type in ("name", "id") and value.start == sentence.start
            ]
            answers += [value for value in (sentence.values if sentence.bare else opening) if not value.label]
        elif (
            not sentence.values
            and len(own) <= 4
            and labels.is_bare(sentence.words)
            and (question or _is_a_name(sentence))
        ):
            sentence.bare = True
            start = lead.end() if (lead := _ANSWER_LEAD.match(sentence.text)) else 0
            whole = sentence.text[start:].rstrip(".!, ")
            if (
                whole
                and len(whole.split()) == len(sentence.terms)
                and sentence.cues <= {"yes"}
                and (sentence is own[0] or whole[0].isupper())
            ):
                sentence.values = [Value("text", sentence.start + start, sentence.start + start + len(whole), whole)]
                answers += sentence.values
    if answers:
        labels.label_from_question(answers, labels.asked_for(question))


def _is_a_name(sentence: Sentence) -> bool:
    return (
        sentence.text[0].isupper()
        and len(sentence.words) == 2
        and not any(word in KNOWN or word in PAUSES for word in sentence.words)
    )
