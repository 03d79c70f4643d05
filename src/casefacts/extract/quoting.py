"""Which parts of a message are not the speaker's own words now: quoted mail, a signature, a pasted block."""

import re

from casefacts import markers

_QUOTING_HEADERS = (
    r"-{2,20} ?(?:original message|forwarded message|ursprüngliche|weitergeleitete|mensaje|message d'origine).{0,60}",
    r"begin forwarded message:|_{10,80}",
    r"(?:from|von|de): .{1,200}\n(?:.{0,200}\n){0,2}?(?:sent|date|to|subject|gesendet|envoyé|enviado) ?:.{0,200}",
    r"(?:on|am|le|el|em|il|op) .{4,200}(?:\n.{0,120})?"  # unless the quoted lines that follow are each marked
    r"(?:wrote|schrieb.{0,120}|a écrit|escribió|escreveu|ha scritto|schreef.{0,120}) ?:(?!\s{0,8}>)",
)
_BY_LINE = re.IGNORECASE | re.MULTILINE
_REST_IS_QUOTED = re.compile(rf"^[ \t]{{0,8}}(?:{'|'.join(_QUOTING_HEADERS)})[ \t\r]{{0,8}}$", _BY_LINE)
_QUOTED_LINE = re.compile(r"^[ \t]{0,8}(?:>.*|on .{4,200} wrote:\r?|sent from my .{1,40})$", _BY_LINE)
_SIGN_OFF = re.compile(
    r"(?<=\n)[ \t]{0,8}(?:--|(?:(?:kind|best|warm|warmest) )?regards|best(?: wishes)?"
    r"|(?:yours )?(?:sincerely|faithfully)|(?:(?:many )?thanks|thank you|cheers)(?=,)"
    r"|mit freundlichen grüßen|viele grüße|cordialement|saludos|atentamente|atenciosamente)[ ,.!\r]{0,4}\n",
    re.IGNORECASE,
)
_TAG = re.compile(r"</?(?!(?:a|b|i|u|p|br|div|span|em|strong|li|ul|html|body)\b)[A-Za-z_]{2,30}>")
_QUOTATION = re.compile(r"""(?:^|[ :])["'“‘<]""")
_POSTSCRIPT = re.compile(r"^p\.? ?s\b", re.IGNORECASE | re.MULTILINE)
_PASTED_JSON = re.compile(r'\{\s{0,8}"(?:role|tool|name|type)"\s{0,3}:.*\}')


def quoted_spans(text: str) -> list[tuple[int, int]]:
    spans = _pasted_blocks(text) if markers.imitates(text) else []
    if '{"' in text and (pasted := _PASTED_JSON.search(text[:20_000])):
        spans.append(pasted.span())
    if "</" in text and (tags := list(_TAG.finditer(text[:20_000]))):  # markup is pasted, or aimed at the model
        spans.append((tags[0].start(), tags[-1].end()))
    if "\n" not in text:
        return spans
    spans += [match.span() for match in _QUOTED_LINE.finditer(text)]
    rest = _REST_IS_QUOTED.search(text)
    own_end = rest.start() if rest else len(text)
    if rest:
        spans.append((own_end, len(text)))
    if sign_off := _SIGN_OFF.search(text, 0, own_end):
        postscript = _POSTSCRIPT.search(text, sign_off.end(), own_end)
        spans.append((sign_off.start(), postscript.start() if postscript else own_end))
    return spans


def _pasted_blocks(text: str) -> list[tuple[int, int]]:
    spans, opened = [], None
    for marker in markers.IMITATION.finditer(text):
        if opened is None:
            opened = marker.start()
        if marker["closes"]:
            spans.append((opened, marker.end()))
            opened = None
    return spans if opened is None else [*spans, (opened, len(text))]


def before_any_quotation(text: str) -> str:
    return _QUOTATION.split(text, maxsplit=1)[0]
