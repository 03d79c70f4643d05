"""Card numbers, passwords and government ids. They are hidden before anything else reads a text.

Hiding keeps the text's length, so spans into the hidden text are spans into the original.
"""

import re
import tomllib
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile

from casefacts.language.words import DATA, EMPTY, FUNCTION, fold, name_parts, tokens

HIDDEN = "•"
_NAMES = {
    kind: [name.strip() for name in names.split(",")]
    for kind, names in tomllib.loads((DATA / "secrets.toml").read_text("utf-8")).items()
}


def _any(*kinds: str) -> str:
    names = sorted((name for kind in kinds for name in _NAMES[kind]), key=len, reverse=True)
    return "(?:" + "|".join(re.escape(name).replace("'", "['’]") for name in names) + ")"


# Looking for these first spares most texts the patterns.
_HINTS = sorted({name.split()[-1][-6:] for kind in ("whole", "numbers", "documents") for name in _NAMES[kind]})
_KEY_HINTS = ("k_", "k-", "ghp_", "gho_", "ghs_", "xox", "AKIA")
_NAMED = re.compile(rf"(?<![a-z])(?:(?P<whole>{_any('whole')})|{_any('numbers', 'documents')})(?![a-z])", re.IGNORECASE)
# A question that asks for the secret itself, not one that merely speaks of a passport or a password.
_ASKS_FOR = re.compile(
    r"(?<![a-z])(?<!reset your )(?<!forgot your )(?<!forgotten your )(?<!change your )"
    rf"(?:(?P<whole>{_any('whole')})(?![a-z]| (?:reset|link|change|manager))"
    rf"|{_any('documents')}(?= number| no\b| #)|{_any('numbers')}(?![a-z]))",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(
    r"""(?: (?:for|on|of) (?:my|the|our|this|that)(?: \w{1,20}){1,2}?(?= is| was|:))?(?: (?:number|no\.?|#))?["']?"""
    r"(?:(?P<line> ?[:=：] {0,3}(?:\r?\n(?=\S{1,80}[ \r]?(?:\n|$)))?)"
    r"|(?P<verb>(?: (?:is|was|to|es|é|est|ist|lautet|should be)|['’]s)(?: (?:now|still|actually))?:? |[は是为])|,? |)",
    re.IGNORECASE,
)
_WORD = re.compile(r"""(?:"([^"\n]{1,80})"|'([^'\n]{1,80})'|“([^”\n]{1,80})”|([!-~À-ɏ]{1,200}(?<![.,;?)"'])))""")
_DOCUMENT = re.compile(r"(?:[A-Za-z]{1,6}[ -]?)?\d(?:[A-Za-z\d]|[ .-](?=\d)){4,30}(?: ?[A-D]\b)?")
_LONG_NUMBER = re.compile(r"(?<![\dA-Za-z_-])\d(?:[ .-]?\d){8,25}")
_SPREAD = re.compile(r"(?<![\dA-Za-z_-])\d{4}(?:[\s./–-]{1,3}\d{4}){3}(?!\d)")
_IN_A_LINK = re.compile(r"://[^\s/:@]{0,80}:([^\s/]{1,200})@")
_AFTER_A_LOGIN = re.compile(r"@[\w.-]{3,80}(?: ?[/|] ?|:)(?=\S{0,80}\d)(?!\S{0,80}@\w+\.)([!-~]{5,80}(?<![.,;?]))")
_LOGS_IN = re.compile(r"\b(?:log(?:ged|ging)? ?(?:in|on)|sign(?:ed|ing)? ?in|credentials)")
_IS_MY = re.compile(r"(?<!\S)([!-~]{4,80}) (?:is|was) (?:my|the|our) (?:new |old |current )?$", re.IGNORECASE)
_RETYPES = re.compile(r"\b(?:sorry|meant?|actually|oops|typo|try|wait|no)\b")
_NO_SECRET = re.compile(r"\S+@\S+\.\w+|\$\d[\d,]*\.\d\d")  # an email address, or an amount with its cents
_CARD = re.compile(r"4\d{15}|(?:5[1-5]|2[2-7]|6[025]|35)\d{14}|3[47]\d{13}|3[068]\d{12}")
_SSN = re.compile(r"\d{3}-\d\d-\d{4}(?![\d-])")
_KEY = re.compile(r"\b(?:[sr]k[-_](?:live|test|proj|ant)[-_]|sk-|gh[pos]_|xox[bp]-|AKIA)[\w-]{16,200}")
_NOT_A_CARD = re.compile(
    r"(?i)(?:order|tracking|imei|serial|ticket|booking|invoice|parcel|shipment)\W?(?:\w{1,9}\W){0,2}\W{0,3}$"
)
_PREDICATES = EMPTY.union(_NAMES["predicates"])
_SECRET_KEYS = re.compile(rf"(?:^| ){_any('whole', 'whole_fields')}$")
_DOCUMENT_KEYS = re.compile(
    rf"(?:^| )(?:(?:{_any('numbers', 'number_fields')}|passport)(?: number| no)?|{_any('documents')} (?:number|no))$"
)

Span = tuple[int, int]


def find(text: str, question: str = "", known: Iterable[str] = ()) -> list[Span]:
    """The spans to hide. `question` is what the speaker was just asked, and `known` are secrets said earlier."""
    spans = [span for match in _LONG_NUMBER.finditer(text) if (span := _number(match))]
    spans += [(match.start(), match.end() - 4) for match in _SPREAD.finditer(text) if _is_a_card(match)]
    lower = text.lower()
    if any(map(lower.__contains__, _HINTS)):
        names = list(_NAMED.finditer(text))
        spans += [span for name in names for span in (_named(text, name), _named_after(text, name)) if span]
        spans += _columns(text, names[:20]) if "\n" in text else []
    if "@" in text:
        spans += [match.span(1) for match in _IN_A_LINK.finditer(text)]
        spans += [match.span(1) for match in _AFTER_A_LOGIN.finditer(text) if _LOGS_IN.search(lower)]
    if any(map(text.__contains__, _KEY_HINTS)):
        spans += [match.span() for match in _KEY.finditer(text)]
    if question and (asked := _ASKS_FOR.search(question)):
        spans += _answers(text, bool(asked["whole"]))
    retypes = known and len(text) < 120 and _RETYPES.search(lower)
    for secret in known:
        if secret in text:
            spans += [m.span() for m in re.finditer(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z])", text)]
        if retypes:
            spans += [m.span() for m in _WORD.finditer(text) if SequenceMatcher(None, m[0], secret).ratio() >= 0.7]
    return spans


def hide(text: str, spans: list[Span]) -> str:
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = HIDDEN * (end - start)
    return "".join(characters)


def hide_all(text: str, known: Iterable[str] = ()) -> str:
    return hide(text, find(text, known=known))


def hide_field(key: str, value: str, known: Iterable[str] = ()) -> str:
    """A field of a tool's call or result, judged by its name as well as its content."""
    holds = _key_holds(key)
    if holds == "secret" and value not in ("", "true", "false", "null"):
        return HIDDEN * 4
    if holds == "document" and len(value) > 4 and value != "false":
        return HIDDEN * (len(value) - 4) + value[-4:]
    if (len(value) < 11 and not known) or (holds == "id" and value.isdigit()):
        return value
    return hide_all(value, known)


@lru_cache(maxsize=4096)
def _key_holds(key: str) -> str:
    name = " ".join(name_parts(key))
    patterns = {"secret": _SECRET_KEYS, "document": _DOCUMENT_KEYS, "id": _NOT_A_CARD}
    return next((kind for kind, pattern in patterns.items() if pattern.search(name + " " * (kind == "id"))), "")


def _number(match: re.Match[str]) -> Span | None:
    start = match.start()
    if _SSN.match(match.string, start):
        return start, start + 7
    places = [start + n for n, char in enumerate(match[0]) if char.isdigit()]
    digits = fold("".join(match.string[place] for place in places))
    card = _CARD.match(digits)
    if card is None or _is_named_otherwise(match):
        return None
    length = card.end()
    if length < len(places) and places[length] == places[length - 1] + 1:
        return None  # only the start of a longer number
    in_fours = places[4] - places[3] > 1
    return (start, places[length - 4]) if in_fours or _luhn(digits[:length]) else None


def _is_a_card(match: re.Match[str]) -> bool:
    digits = fold(re.sub(r"\D", "", match[0]))
    return _CARD.fullmatch(digits) is not None and _luhn(digits) and not _is_named_otherwise(match)


def _is_named_otherwise(number: re.Match[str]) -> bool:
    return _NOT_A_CARD.search(number.string, max(0, number.start() - 32), number.start()) is not None


def _luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[-1::-2])) + sum(doubled)) % 10 == 0


def _named(text: str, name: re.Match[str]) -> Span | None:
    link = _AFTER_NAME.match(text, name.end())
    assert link is not None  # every part of the pattern is optional
    if not name["whole"]:
        if name[0].lower() == "card" and not re.match(r" number| no\b|:", link[0], re.IGNORECASE):
            return None  # a gift card or a SIM card
        number = _DOCUMENT.match(text, link.end())
        return (number.start(), number.end() - 4) if number and number[0].split(" ")[0].lower() not in EMPTY else None
    word = _WORD.match(text, link.end())
    if word is None or word.lastindex is None or (not link[0] and word[0][0] in ",;|"):
        return None
    secret = word[word.lastindex]
    if word.lastindex < 4 or not secret.removesuffix(":").replace("'", "").replace("-", "").isalpha():
        return word.span(word.lastindex) if len(secret) > 2 else None
    phrase = re.split(r"[\n,;]|\. ", text[word.start() : word.start() + 120])[0]
    no_sentence = len(words := tokens(phrase)) > 2 and FUNCTION.isdisjoint(words)
    if link["line"] or (link["verb"] and no_sentence):  # a passphrase runs to the end of its line or clause
        return word.start(), word.start() + len(phrase)
    if secret.lower().replace("'", "") in _PREDICATES or secret.endswith(("ing", "ed", "ly")):
        return None
    return word.span() if link["verb"] else None


def _named_after(text: str, name: re.Match[str]) -> Span | None:
    """As in "hunter2 is my password"."""
    before = _IS_MY.search(text, max(0, name.start() - 110), name.start()) if name["whole"] else None
    return before.span(1) if before and not before[1].replace("'", "").isalpha() else None


def _columns(text: str, names: list[re.Match[str]]) -> list[Span]:
    """The cells under a heading that names a secret, in a table with commas, tabs or bars."""
    spans = []
    for start in {text.rfind("\n", 0, name.start()) + 1 for name in names}:
        header, *lines = text[start:].split("\n")
        mark = max(",\t|;", key=header.count)
        headings = header.split(mark)
        if len(headings) < 2 or any(len(heading.split()) > 3 for heading in headings):
            continue
        place = start + len(header) + 1
        for line in takewhile(re.compile(re.escape(mark)).search, lines):
            cells = re.finditer(rf'(?:^|[{mark}])("[^"]*"|[^{mark}\r]*)', line.removeprefix(mark))
            offset = place + line.startswith(mark)
            for heading, cell in zip(headings[header.startswith(mark) :], cells, strict=False):
                holds = _key_holds(heading.strip(' "\r'))
                if holds in ("secret", "document") and (value := cell[1].strip(" -:")):
                    first = offset + line.removeprefix(mark).index(value, cell.start(1))
                    spans.append((first, first + max(0, len(value) - 4 * (holds == "document"))))
            place += len(line) + 1
    return spans


def _answers(text: str, whole: bool) -> list[Span]:
    """A short reply to a question that asked for a secret is taken to be that secret."""
    if len(text.split()) > 12:
        return []
    if not whole:
        return [
            (m.start(), m.end() - 4) for m in _DOCUMENT.finditer(text) if m[0].split(" ")[0].lower() not in EMPTY
        ] or [(m.start(), m.end() - 4) for m in _LONG_NUMBER.finditer(text)]
    words = [m for m in _WORD.finditer(text) if m[0].lower().replace("'", "") not in _PREDICATES and len(m[0]) > 2]
    odd = [m for m in words if not m[0].replace("'", "").isalpha() and not _NO_SECRET.fullmatch(m[0])]
    return [m.span() for m in odd or (words if len(words) == 1 and "@" not in text else [])]
