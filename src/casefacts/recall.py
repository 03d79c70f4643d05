"""Whatever has left the prompt, back again word for word: by its handle, or by search."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from casefacts import markers
from casefacts.errors import InputError, shown
from casefacts.extract import rows
from casefacts.extract.rows import Row
from casefacts.history import Entry, History
from casefacts.language.words import fold, terms_of
from casefacts.packet.estimate import weigh
from casefacts.packet.fields import join
from casefacts.packet.notes import clean
from casefacts.wire.tools import RECALL

PAGE_TOKENS = 1000
MOST_PAGE_TOKENS = 20_000
_MOST_MESSAGES = 60
_MOST_HITS = 300
_SHORT = 500  # characters: a message no longer than this is shown whole


@dataclass(frozen=True, slots=True)
class Recalled:
    """One page. `str()` of it is what to give the agent as the tool's result."""

    text: str  # for a handle, an exact slice of the original: the pages join up to all of it
    page: int
    pages: int
    handles: tuple[int, ...]  # the messages that this page draws on
    title: str
    message: dict[str, Any] | None = None  # for a handle, the message as it was added, attachments included

    def __str__(self) -> str:
        more = f"; page {self.page} of {self.pages}" if self.pages > 1 else ""
        return f"[{self.title}{more}]\n{markers.defuse(self.text)}".rstrip()


def recall(
    history: History, handle: int | str | None, query: str | None, page: int | None, max_tokens: int
) -> Recalled:
    page = 1 if page is None else page
    if not isinstance(page, int) or page < 1:
        raise InputError(f"page must be a whole number from 1, not {shown(page)}")
    if not isinstance(max_tokens, int) or not 20 <= max_tokens <= MOST_PAGE_TOKENS:
        raise InputError(f"max_tokens must be from 20 to {MOST_PAGE_TOKENS}, not {shown(max_tokens)}")
    if isinstance(handle, str):  # a model may quote the number, or put its search here
        is_handle = (
            handle.isascii() and handle.isdigit() and len(handle) < 10 and (query or int(handle) in history.entries)
        )
        handle, query = (int(handle), query) if is_handle else (None, query or handle)
    if handle is not None and (not isinstance(handle, int) or handle not in history.entries):
        raise InputError(f"this case has no message with the handle {shown(handle)}")
    if query is not None and not isinstance(query, str):
        raise InputError(f"query must be a string, not {shown(query)}")
    if query and query.strip():
        entries = list(history.entries.values()) if handle is None else [history.entries[handle]]
        return _search(history, entries, query.strip()[:200], page, max_tokens)
    if handle is None:
        raise InputError("recall needs a handle or a query")
    entry = history.entries[handle]
    pages = list(_pages(original(entry), max_tokens)) or [""]
    title = f"{handle}. {_speaker(entry)}"
    return Recalled(_page(pages, page), page, len(pages), (handle,), title, copy.deepcopy(entry.message.raw))


def original(entry: Entry) -> str:
    message = entry.message
    parts = [*(result.text for result in message.results), message.text]
    parts += [f"{call.name} {call.arguments}" for call in message.calls]
    parts += [f"(attached {item.kind} {item.name}".rstrip() + ")" for item in message.attachments]
    return "\n".join(filter(None, parts))


def _speaker(entry: Entry) -> str:
    if entry.message.results:
        return "result of " + ", ".join(clean(exchange.call.name) for exchange in entry.exchanges)
    return {"user": "customer", "assistant": "agent"}.get(entry.message.role, "system")


def _page(pages: list[Any], page: int) -> Any:
    if page > len(pages):
        raise InputError(f"there is no page {page}: the last is {len(pages)}")
    return pages[page - 1]


def _pages(text: str, max_tokens: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        size = 5 * max_tokens
        while (tokens := weigh(text[start : start + size])) > max_tokens:
            size = max(1, int(min(size, len(text) - start) * min(0.95, max_tokens / tokens)))
        end = start + size
        if end < len(text):  # never in the middle of a value, where that can be helped
            ends = (text.rfind(mark, start + size // 2, end) + len(mark) for mark in ("\n", "},", " ", ","))
            end = next((place for place in ends if place > start + size // 2), end)
        yield text[start:end]
        start = end


def _search(history: History, entries: list[Entry], query: str, page: int, max_tokens: int) -> Recalled:
    phrase = fold(query)
    needles = [word.strip("#$\"'?,.") for word in phrase.split() if any(map(str.isdigit, word))]
    needles += [term for term in terms_of(query) if not any(term in needle for needle in needles)]
    needles = needles or [phrase]
    searched = (
        entry
        for entry in entries
        if entry.message.role != "system" and all(x.call.name != RECALL for x in entry.exchanges)
    )
    texts = [(entry, fold(original(entry))) for entry in searched]
    rarity = {needle: math.log(2 + len(texts) / (1 + sum(needle in text for _, text in texts))) for needle in needles}

    def score(text: str) -> float:
        found = sum(weight for needle, weight in rarity.items() if needle in text)
        return found * (2 if phrase in text else 1)

    scored = sorted(((score(text), entry.message.event) for entry, text in texts), reverse=True)[:_MOST_MESSAGES]
    hits = [
        (score(fold(line)), event, line)
        for points, event in scored
        if points
        for line in _lines(history, history.entries[event])
    ]
    best = max((points for points, _, _ in hits), default=0)
    hits = sorted((hit for hit in hits if hit[0] > best * 0.4), key=lambda hit: (-hit[0], -hit[1]))
    pages: list[list[tuple[int, str]]] = [[]]
    used = 0.0
    for _, event, line in hits[:_MOST_HITS]:
        text = next(_pages(f"{event}. {_speaker(history.entries[event])}: {line}", max_tokens - 2))
        if used and used + weigh(text) + 1 > max_tokens:
            pages.append([])
            used = 0
        pages[-1].append((event, text))
        used += weigh(text) + 1
    lines = _page(pages, page)
    title = f"{len(hits)} match{'' if len(hits) == 1 else 'es'}" + (
        f", the best {_MOST_HITS} listed" if len(hits) > _MOST_HITS else ""
    )
    return Recalled(
        "\n".join(text for _, text in lines), page, len(pages), tuple(dict.fromkeys(event for event, _ in lines)), title
    )


def _lines(history: History, entry: Entry) -> Iterator[str]:
    """The parts of a message that can stand alone as a match: rows of a result, sentences of a long text."""
    message = entry.message
    for exchange in entry.exchanges:
        table = history.table(exchange) if message.results else None
        if table and exchange.shown is not None:  # what a profile left out can be found too
            table = rows.parse(next(r.text for r in message.results if r.call_id == exchange.call.id), history.secrets)
        yield from (_row(row) for row in table.rows if row.fields) if table else [clean(exchange.signature)]
    text = history.reading(message.event).text if len(message.text) <= _SHORT else None
    if text:
        yield clean(text)
    elif message.text:
        yield from (clean(line) for line in _pages(history.reading(message.event).text, 80))


def _row(row: Row) -> str:
    """A row, after the ids of the rows that it belongs to."""
    text, above = f"{clean(row.name)}: {join(row.fields)}".removeprefix(": "), row.parent
    while above:
        if ids := [item for item in above.fields if item.is_id][:1]:
            text = f"{join(ids)} > {text}"
        above = above.parent
    return text
