"""What a value is called: by its own line ("Order: 1042"), by the words before it, or by the question it answers."""

import re

from casefacts.extract.values import ID_WORDS, ISSUE_WORDS, Value
from casefacts.language.cues import word_class
from casefacts.language.words import COURTESY, EMPTY, FUNCTION, KNOWN

_LINE = re.compile(
    r"(?:[-*•] )?\**(?P<label>[^\W\d_][\w ./#-]{0,30}?)\**[ ]?[:：]\**[ \t]*(?P<value>\S.{0,80}?)[ \t.,;]*"
)
_LINK = re.compile(
    r"\**(?: (?:is|was|are|of|should be|would be)(?: actually| now| listed as)?|'s|’s| ?[:=#]\**)? ?\(?$"
)
_BEFORE = re.compile(r"(?<![\w'’])(?:[^\W\d_][\w-]{0,24} ){0,2}[^\W\d_][\w-]{0,24}$")
_INTRODUCES = re.compile(r"(?i)\b(?:i am|i['’]?m|this is) $")
_ASKED = re.compile(
    r"(?:\b(?:your|the|what|which|or|and|(?:get|have|need) an?)| ?,) "
    r"(?=((?:(?!(?:and|or)\b)[^\W\d_][\w'’-]{0,24} ?){1,4}))",
    re.IGNORECASE,
)
_NOT_A_LABEL = FUNCTION - {"id", "no"} | COURTESY | word_class("telling")
_PHONE_WORDS = frozenset({"phone", "mobile", "cell", "telephone", "tel", "landline", "whatsapp"})
_TYPE_WORDS = {
    "email": frozenset({"email", "e-mail", "mail"}),
    "phone": _PHONE_WORDS,
    "address": frozenset({"address", "street"}),
    "name": frozenset({"name", "city", "company"}),
    "date": frozenset({"date", "day", "birthday"}),
    "time": frozenset({"time"}),
    "amount": frozenset({"amount", "price", "cost", "total"}),
    "id": ID_WORDS | {"username", "login", "handle"},
}


def own_line(text: str, offset: int, values: list[Value]) -> Value | None:
    """The value of a `Label: value` line."""
    line = _LINE.fullmatch(text) if len(text) < 120 else None
    if line is None or line["value"].startswith("//") or len(values) > 1:
        return None
    label, words = line["label"].strip(), line["value"].split()
    if len(label.split()) > 3 or len(words) > 5 or label.lower() in _NOT_A_LABEL or words[0].lower() in FUNCTION:
        return None
    start, end = (offset + place for place in line.span("value"))
    whole = values and (values[0].start, values[0].end) == (start, end)
    if values and not whole and values[0].type != "name":
        return None
    return Value(values[0].type if whole else "text", start, end, line["value"], label, named=True)


def label_from_words(value: Value, before: str) -> None:
    """Name a value by the words that lead up to it, and let that name settle a phone against an id."""
    if value.type == "name" and " " in value.text and _INTRODUCES.search(before):
        value.label, value.named = "name", True
        return
    link = _LINK.search(before, max(0, len(before) - 24))
    found = _BEFORE.search(before, 0, link.start() if link else len(before))
    value.named = link is not None and bool(link[0].strip(" *(")) and "of" not in link[0]
    words: list[str] = []
    for word in reversed(found[0].split(" ") if found else []):
        if word.lower() in _NOT_A_LABEL or not word.replace("-", "").replace("_", "").isalpha():
            break
        words.insert(0, word)
    _label(value, " ".join(words))


def asked_for(question: str) -> list[str]:
    """The things that a question asks for: "your zip code and phone number" gives both."""
    labels = []
    for match in _ASKED.finditer(question[:400]):
        words: list[str] = []
        for word in match[1].split():
            if word.lower() in _NOT_A_LABEL:
                break
            words.append(word)
        if words and len(words) < 4:
            labels.append(" ".join(words))
    return list(dict.fromkeys(labels + ["amount"] * ("how much" in question.lower())))


def label_from_question(answers: list[Value], asked: list[str]) -> None:
    """Give each bare answer the thing asked for that fits it. Where several fit, it keeps them all."""
    fits = [[label for label in asked if _type_named(label) == _shape(answer)] for answer in answers]
    taken = {labels[0] for labels in fits if len(labels) == 1}
    for answer, labels in zip(answers, fits, strict=True):
        if _shape(answer) == "id" and answer.type in ("name", "text"):
            answer.type = "id"
        if not labels:
            open_ended = ("id", "name", None) if answer.type in ("text", "name", "number", "id") else (None,)
            labels = [label for label in asked if label not in taken and _type_named(label) in open_ended]
            if (
                answer.type in ("date", "time")
                or (len(labels) > 1 and answer.type in ("name", "text"))
                or (answer.type != "number" and len(answers) > 1 and len(asked) > len(answers))
            ):
                labels = []
        if answer.type in ("name", "text") and answer.text.lower() in KNOWN | ID_WORDS:
            labels = [label for label in labels if _type_named(label) != "name"]  # nobody is called "Username"
        answer.named = bool(labels)
        if 0 < len(labels) < 3:
            _label(answer, " or ".join(labels))
        elif labels and answer.type != "text":
            _label(answer, answer.type)


def is_bare(words: list[str]) -> bool:
    return 0 < sum(word.isalnum() and word not in EMPTY for word in words) <= 4 and len(words) <= 7


def _shape(answer: Value) -> str:
    if answer.text.isupper() and " " not in answer.text and len(answer.text) > 5:
        return "id"
    return {"text": "name", "number": "id"}.get(answer.type, answer.type)


def _type_named(label: str) -> str | None:
    words = label.lower().split()
    return next((kind for kind, names in _TYPE_WORDS.items() if not names.isdisjoint(words)), None)


def _label(value: Value, label: str) -> None:
    value.label = label
    if value.type in ("id", "phone", "number") and label:
        named = _type_named(label)
        digits = sum(map(str.isdigit, value.text))
        if named == "phone" and digits >= 7 and not any(map(str.isalpha, value.text)):
            value.type = "phone"
        elif (
            named == "id"
            and digits > 2
            and (value.type != "phone" or not ISSUE_WORDS.isdisjoint(label.lower().split()))
        ):
            value.type = "id"
