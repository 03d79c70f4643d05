"""Shortens, in place, a tool result or a user message that cannot fit. What is missing is always marked."""

from collections.abc import Mapping

from casefacts import markers
from casefacts.extract.outcomes import is_status
from casefacts.extract.rows import Field, Row
from casefacts.language.words import name_parts, terms_of
from casefacts.packet import fields, render
from casefacts.packet.meter import Meter
from casefacts.packet.notes import Note, clean
from casefacts.packet.pointing import Result, extremes
from casefacts.wire import edit
from casefacts.wire.message import Message
from casefacts.wire.tools import RECALL

LEAST_RESULT = 40  # tokens: the mark, and a few words
_WHOLE_ROW = 60  # fields


def shrink_result(result: Result, heat: Mapping[str, float], room: int, meter: Meter, recall: bool) -> tuple[str, int]:
    """The rows that matter most, whole, and how many they are.

    The agent has yet to read this result, and may choose by any field, so a row is never cut down to its ids.
    """
    table, event = result.table, result.exchange.result_event
    pointing = result.pointing(heat)
    likely = result.likelihoods(pointing, 1.0)
    ranked = sorted((row for row in table.rows if row.listed), key=lambda row: -likely.of(row))
    pointed = [row for row in ranked if pointing.by_row.get(row, 0) > 0.2][:12]
    wanted = [
        table.rows[0],
        *pointed[:3],
        *(row for row in table.rows if not row.listed),
        *pointed,
        *_standouts(ranked),
        *(row for _, row, _ in extremes(table)),
        *ranked,
    ]
    top = Note((event, 0), "")
    notes: dict[Row, Note] = {}
    left = room * 0.96 - meter.weigh(_mark(result.listed, result.listed, event, recall)) - 2
    misses = 0
    for row in wanted:
        chain = [link for link in _ancestry(row) if link not in notes]
        made = [_whole(link, result, heat, room) for link in chain]
        cost = sum(meter.weigh(note.text) + 2 for note in made if note.text)
        if cost > left:
            if (misses := misses + 1) > 20:
                break
            continue
        left -= cost
        for link, note in zip(chain, made, strict=True):
            note.parent = notes[link.parent] if link.parent else top
            notes[link] = note if note.text else note.parent
    kept = [note for note in dict.fromkeys(notes.values()) if note is not top]
    shown = sum(row.listed for row in notes)
    return "\n".join([_mark(shown, result.listed, event, recall), *render.write_rows(top, kept)]), shown


def _mark(shown: int, total: int, event: int, recall: bool) -> str:
    missing = f"{shown} of {total} rows" if shown else "some text is left out"
    return f"[Shortened to fit: {missing}." + (f" {RECALL} has the rest under handle {event}.]" if recall else "]")


def _whole(row: Row, result: Result, heat: Mapping[str, float], room: int) -> Note:
    def rank(item: Field) -> tuple[float, bool]:
        named = terms_of(" ".join(name_parts(item.key)))
        asked = sum(heat.get(term, 0.0) for term in named) / (len(named) or 1)
        return -(asked + (item.is_name or is_status(item) or item.key == "id")), not item.is_id

    own = [item for item in row.fields if item.text not in ("", "null")]
    most = max(8, min(_WHOLE_ROW, room // 24))
    more = ""
    if len(own) > most:
        kept = {id(item) for item in sorted(own, key=rank)[:most]}
        own, more = [item for item in own if id(item) in kept], f" (+{len(own) - most} fields)"
    text = fields.join(own) + more
    name = f"{clean(row.name)}: " if row.name and text and not text.startswith(row.name + "=") else ""
    return Note((0, result.numbers[row]), name + text)


def _ancestry(row: Row) -> list[Row]:
    return [*_ancestry(row.parent), row] if row.parent else [row]


def _standouts(rows: list[Row]) -> list[Row]:
    """Rows that nobody has named but that someone may be looking for: the one order in nine hundred that failed."""
    columns: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for row in rows:
        for item in row.fields:
            if not item.is_prose:
                columns.setdefault((row.name, item.key), {}).setdefault(item.text, []).append(row)
    found: list[Row] = []
    for column in columns.values():
        if 1 < len(column) <= 6:
            found += [row for holders in column.values() if len(holders) * 20 < len(rows) for row in holders[:2]]
    return found[:16]


def shrink_message(message: Message, room: int, meter: Meter, recall: bool) -> Message:
    """A giant user message, with its beginning and its end kept."""
    where = f"; {RECALL} has it under handle {message.event}" if recall else ""
    bare = edit.only_text(message, ".", keep_attachments=True)
    keep_attachments = meter.message(bare) + LEAST_RESULT <= room
    dropped = (
        "" if keep_attachments else f"\n[{len(message.attachments) or 'The'} attached item(s) left out to fit{where}.]"
    )
    text, size = markers.defuse(message.text), len(message.text)
    keep = min(size, 8 * room)
    while True:
        head, tail = text[: keep * 2 // 3], text[len(text) - keep // 3 :]
        head, tail = head.rpartition(" ")[0] or head, tail.partition(" ")[2] or tail
        cut = (
            f"{head}\n[{size - len(head) - len(tail)} characters left out to fit{where}.]\n{tail}"
            if keep < size
            else text
        )
        shorter = edit.only_text(message, (cut + dropped).strip(), keep_attachments)
        tokens = meter.message(shorter)
        if tokens <= room or keep == 0:
            return shorter
        keep = int(keep * min(0.95, room / tokens))
