"""The shapes of values. The words in them are in language/data/values.toml.

Every repetition is bounded or possessive, so that no text can make a search slow.
"""

import re
import tomllib
from functools import cache

from casefacts.language.words import DATA, FUNCTION

WORDS = {name: words.split() for name, words in tomllib.loads((DATA / "values.toml").read_text("utf-8")).items()}


def _any(name: str) -> str:
    return _either(*map(re.escape, sorted(WORDS[name], key=len, reverse=True)))


def _either(*choices: str) -> str:
    return "(?:" + "|".join(choices) + ")"


_END = r"(?![A-Za-z0-9À-ɏ])"
_NUMBER = _either(r"\d{1,3}(?:[ \u00a0\u202f']\d{3}){1,4}(?:[.,]\d{1,2})?(?!\d)", r"\d{1,15}+(?:[.,]\d{1,6}+){0,6}+")

_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er)?"
_MONTH, _WEEKDAY = _any("months"), _any("weekdays")
_YEAR = r"(?:,? (?:de )?(?:19|20)\d\d(?![\d:]))?"
_ORDINAL_DAY = r"\d\d?(?:st|nd|rd|th)(?: of (?:this|next|last|the) month|(?! (?:floor|time|street|st|ave|avenue)\b))"
_DATE = _either(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?(?![\d-])",
    r"(?:\d{4}[年년] ?)?\d\d?[月월] ?\d\d?[日号일]",
    r"\d\d?[./-]\d\d?[./-](?:19|20)?\d\d(?![\d-]|\.\d)",
    r"\d{4}[./]\d\d?[./]\d\d?(?!\d)",
    r"(?!24/7|1/[234]\b|3/4\b)\d\d?/\d\d?(?![\d/])",
    rf"{_MONTH} (?:19|20)\d\d{_END}",
    rf"(?:{_WEEKDAY},? (?:the )?)?{_DAY}\.?(?: of| de)? {_MONTH}{_END}{_YEAR}",
    rf"(?:{_WEEKDAY},? )?{_MONTH}\.? (?:the )?{_DAY}{_END}(?![:.]\d){_YEAR}",
    rf"(?:{_WEEKDAY},? )?(?:the )?{_ORDINAL_DAY}(?! of {_MONTH}){_END}",
)

_SIGN, _CODE = _any("currency_signs"), _any("currency_codes")
_AMOUNT = _either(
    rf"-?(?:{_SIGN}|{_CODE}) ?{_NUMBER}(?:k|m|bn)?(?: {_CODE}{_END})?(?!\d)",
    rf"{_NUMBER}(?:万|k)?[ \u00a0]?(?:{_SIGN}(?!\d)|(?:{_CODE}|{_any('currency_words')}){_END})",
)

_HOUR, _PART_OF_DAY = r"(?:[01]?\d|2[0-3])", "(?:morning|afternoon|evening)"
_CLOCK = _either(
    rf"{_HOUR}(?:[:.][0-5]\d)? ?(?:[ap]m{_END}|[ap]\.m\.|o['’\"]?clock|uhr{_END})",
    rf"{_HOUR}[:h][0-5]\d(?::\d\d)?{_END}",
    rf"(?:half|quarter) (?:past|to) \d\d?{_END}",
    rf"{_HOUR}(?= in the {_PART_OF_DAY})",
)
_TIME = _either(
    rf"{_PART_OF_DAY} {_HOUR}(?::[0-5]\d)?{_END}(?! ?[ap]m)",
    rf"{_CLOCK}(?: in the {_PART_OF_DAY})?",
    r"\d\d?[時点](?:\d\d?分|半)?",
)

_WORD = r"[^\W\d_][\w'’.-]{0,24}"
_CAPITALIZED = r"(?-i:[A-ZÀ-Þ])[^\W\d_]{1,24}"
_HOUSE = r"\d{1,5}[a-z]?"
_DWELLING = rf"{_any('dwellings')} #?{_HOUSE}"
_STREET_WORD = rf"(?:(?!{_either(*sorted(FUNCTION), *WORDS['not_streets'])} ){_WORD}|\d{{1,3}}(?:st|nd|rd|th))"
_STREET = _either(
    rf"(?:{_DWELLING},? )?{_HOUSE},? (?:(?:{_STREET_WORD} ){{1,3}}{_any('street_ends')}|broadway){_END}",
    rf"(?:(?<=\bat )|(?<=\bto )){_HOUSE} {_CAPITALIZED} {_CAPITALIZED}(?=, {_CAPITALIZED})",
    rf"{_any('street_starts')} (?:{_WORD} ){{0,3}}{_WORD},? (?:n[º°o]\.? ?)?{_HOUSE}{_END}",
    rf"{_HOUSE}(?: bis)?,? {_any('street_after_number')} (?:(?:de|du|des|la|le) |[ld]['’]){{0,2}}{_WORD}(?<!\.)"
    rf"(?: {_CAPITALIZED}){{0,2}}",
    rf"[^\W\d_][\w-]{{2,30}}{_any('street_suffixes')}(?<!ring) {_HOUSE}{_END}",
)
_POSTCODE = _either(r"[A-Z]{2},? \d{5}(?:-\d{4})?", r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}", r"\d{5}")
_TOWN = rf"(?:\.?,? {{1,2}}{_CAPITALIZED}){{0,4}},? {_POSTCODE}{_END}"
_ADDRESS = rf"{_STREET}(?:,? (?:{_DWELLING}|#\d{{1,5}}){_END})?(?:{_TOWN})?"

_PHONE = _either(
    r"\+\d{1,3}(?:[ .-]?\(?\d{1,5}\)?){2,6}(?<![ .-])(?!\d)",
    rf"\(\d{{2,5}}\)[ .-]?\d{{3,5}}[ .-]?\d{{3,4}}{_END}",
    r"(?:(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}|\d{3}-\d{4})(?![\w-])",
    r"0\d{1,4}(?:[ .-]\d{2,8}){1,4}(?<=[\d .-]{8})(?![\w-])",
)

_CODED = _either(
    r"[A-Za-z0-9]{1,80}+(?:[-_/][A-Za-z0-9]{1,80}+){1,12}+",
    r"(?=\d{0,80}[A-Za-z])[A-Za-z0-9]{2,120}+",
    r"\d{5,80}+(?![.,]\d)",
    r"\d{3,6}(?: \d{3,6}){2,5}",
)
_ID = _either(
    r"\d{1,3}(?:\.\d{1,3}){3}(?![\d.]\d)",  # an IP address
    r"(?-i:[A-Z]{1,2}\d[A-Z\d]? \d?[A-Z]{2,3})(?![\w-])",  # a number plate or a postcode
    rf"#?(?=[A-Za-z_/-]{{0,40}}\d)(?!\d{{1,4}}[-/][a-z]{{3,}}\b(?![-/])){_CODED}",  # but not "13-inch"
    r"#\d{1,4}+",
)


@cache
def numeric() -> re.Pattern[str]:
    """Every value that has a digit. Compiled on first use, since that is the slowest part of starting up."""
    in_order = {  # at one position the first of these wins; a trailing underscore only keeps a name distinct
        "date": _DATE,
        "amount": _AMOUNT,
        "percent": rf"{_NUMBER} ?(?:%|percent|per cent)",
        "time": _TIME,
        "address": _ADDRESS,
        "phone": _PHONE,
        "quantity_": rf"{_NUMBER}{_any('units')}{_END}(?![-_/]\w)",
        "id": _ID,
        "quantity": rf"{_NUMBER}(?:[ -](?P<unit>[^\W\d_]{{1,24}}+))?",
    }
    choices = _either(*(f"(?P<{name}>{body})" for name, body in in_order.items()))
    return re.compile(rf"(?<![A-Za-z0-9À-ɏ_])(?=[\w#+($€£¥₹₩₽₺₪₫₱₦฿₴-]){choices}", re.IGNORECASE)


LINKS = re.compile(
    r"(?P<url>https?://[^\s<>\"')\]]{3,500}(?<![.,;:!?]))"
    r"|(?<![A-Za-z0-9._%+-])"
    r"(?P<email>[A-Za-z0-9À-ɏ._%+'-]{1,64}+@[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+){1,8}+)"
    rf"|(?<![\w.@/-])(?P<url_>(?:[a-z0-9-]{{2,40}}+\.){{1,4}}+{_any('domain_ends')}\b(?![@-]))"
)
SPELLED = re.compile(
    rf"\b(?:(?P<date>(?:(?:next|last|this) )?{_WEEKDAY}(?: (?:next|this) week)?"
    rf"|(?:the )?day after tomorrow|{_any('near_days')})"
    rf"|(?P<amount>(?:(?:one|a|{_any('numbers')})[ -](?:and )?){{1,8}}{_any('currency_words')})"
    rf"|(?P<quantity>{_any('numbers')}(?:[ -](?:one|{_any('numbers')})){{0,3}} (?P<unit>[a-z]{{3,24}})))\b",
    re.IGNORECASE,
)
# Ids with no digit in them: a code after its name, or a prefixed key.
LETTER_CODES = re.compile(
    rf"(?i:\b{_any('code_names')}(?: is|:)? )([A-Z]{{5,20}})\b|\b([a-z]{{2,5}}_[A-Za-z]{{6,40}})\b"
)
IN_QUOTES = re.compile(r"""(?<![\w"])["“]([^\W\d_][\w'’-]{1,24}(?: [\w'’-]{1,24}){0,4})[.,]?["”](?!:)""")
PROPER = re.compile(
    r"(?<![\w'’@./-])[A-ZÀ-Þ][\w'’&-]{0,30}+"
    r"(?:(?: (?:of|the|de|del|la|van|von|al|bin|da|&))? [A-ZÀ-Þ][\w'’&-]{0,30}+){0,6}+(?!@)"
)
INTRODUCED = re.compile(
    r"\b(?:my (?:full |first |last )?name(?: is|'s|’s)|name:|^i['’]?m|^i am) "
    r"([^\W\d_][\w'’-]{1,30}(?: [^\W\d_][\w'’-]{1,30})?)",
    re.IGNORECASE,
)
