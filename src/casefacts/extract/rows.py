"""A tool's result as rows of fields, so that it can shrink without separating a value from the id it belongs to."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from casefacts.extract import quoting, secrets
from casefacts.language.cues import word_class
from casefacts.language.words import name_parts

DEEPEST = 40
_SHORT_LIST = 12
BLANK = frozenset({"", "null", "[]"})
_PROSE_KEYS, _ID_KEYS, _NAME_KEYS = word_class("prose_keys"), word_class("id_keys"), word_class("name_keys")
_ENVELOPES = word_class("envelopes")
_PYTHON_LITERAL = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"(?:[^"\\]|\\.)*+"|\b(True|False|None)\b""")
_LABELLED = re.compile(r"[-*• ]{0,6}([^\W\d_][\w /#-]{0,30}?) ?[:=] ?(\S.{0,400})")
_TEXT_ROW = re.compile(r"\S(?:[^\n]{0,300}(?=\n|$)|[^\n]{20,300}?[.!?;}](?= )|[^\n]{100,300}(?= )|[^\n]{0,300})")
_CELL = {mark: re.compile(rf"[^{mark}\s](?:[^{mark}]*[^{mark}\s])?") for mark in "|\t;,"}
_PAIR = re.compile(r"([^\W\d][\w ]{0,30})=((?:(?![ ]\w{1,30}=)[^,;|=]){1,200}(?<! ))")
# Letters and digits that are no date, time or measure.
_ID = re.compile(
    r"(?!\d{4}-\d\d-\d\d|\d{1,2}/\d|\d{1,4}[ -]?[A-Za-z]{1,6}$|\d{1,4}$)(?=\D*\d)#?[A-Za-z0-9][A-Za-z0-9_/-]{3,119}"
)
_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*")


class Number(str):
    """A JSON number, kept as the text that it was written with."""


@dataclass(slots=True)
class Field:
    key: str  # "" for a line of plain text
    text: str  # with secrets hidden
    path: str | None = None  # JSONPath, or None in plain text, which has a span
    start: int | None = None
    group: str = ""  # the nested object that it came from, such as "address"
    quoted: bool = False  # a string in JSON, as opposed to a number, a boolean or null
    is_prose: bool = False  # free text, which anyone may have typed. It is data, and never becomes a fact
    is_id: bool = False
    is_name: bool = False

    def __post_init__(self) -> None:
        text, last = self.text, "".join(name_parts(self.key)[-1:])
        self.is_prose = not self.key or last in _PROSE_KEYS or text.count(" ") > 7
        if not self.is_prose and len(text) > 2 and text not in ("true", "false", "null"):
            self.is_id = last in _ID_KEYS or (self.quoted and _ID.fullmatch(text) is not None)
            self.is_name = last in _NAME_KEYS and self.quoted


@dataclass(slots=True, eq=False)
class Row:
    name: str  # the key of its list or object; "" for the top
    parent: "Row | None"
    listed: bool  # one of a collection, as opposed to a part of its parent
    fields: list[Field] = field(default_factory=list)


@dataclass(slots=True)
class Table:
    rows: list[Row]  # the top first, then in document order
    structured: bool

    @property
    def top(self) -> list[Field]:
        """The fields that describe the result as a whole, through any envelope."""
        return [item for row in self.rows[:6] if _is_outer(row) for item in row.fields]


def _is_outer(row: Row | None) -> bool:
    return row is None or (not row.listed and _is_outer(row.parent))


def parse(text: str, known_secrets: Iterable[str] = ()) -> Table:
    data = load(text)
    top = Row("", None, False)
    table = Table([top], isinstance(data, dict | list))
    if table.structured:
        _Walk(table, known_secrets).into(top, data, "", "$", "", 0)
    else:
        _read_text(table, secrets.hide_all(text, known_secrets))
    return table


def load(text: str) -> Any:
    """JSON with each number as its own text, or None. Python's repr of a dict, which tools often return, counts."""
    if text.lstrip()[:1] not in ("{", "[", '"'):
        return None
    for as_python in (False, True):
        source = _PYTHON_LITERAL.sub(_as_json, text) if as_python else text
        try:
            data = json.loads(source, parse_float=Number, parse_int=Number, parse_constant=Number, strict=False)
        except (ValueError, RecursionError):
            continue
        return load(data) if isinstance(data, str) and data != text else data
    return None


def _as_json(match: re.Match[str]) -> str:
    if match[1] is not None:
        return '"' + match[1].replace("\\'", "'").replace('"', '\\"') + '"'
    return {"True": "true", "False": "false", "None": "null"}.get(match[0], match[0])


def _read_text(table: Table, text: str) -> None:
    top = table.rows[0]
    lines = list(_TEXT_ROW.finditer(text))
    parent = top
    columns: list[str] = []
    quoted = quoting.quoted_spans(text)[:50]
    for number, line in enumerate(lines):
        body = line[0].rstrip()
        if any(start <= line.start() < end for start, end in quoted):
            table.rows.append(Row("", top, True, [Field("", body, start=line.start(), quoted=True)]))
            continue
        mark = _separator(body)
        cells = list(_CELL[mark].finditer(text, line.start(), line.start() + len(body))) if mark else []
        pairs = list(_PAIR.finditer(text, line.start(), line.start() + len(body))) if body.count("=") > 2 else []
        if columns and len(cells) == len(columns):
            if body.strip("|-:+= "):
                own = [
                    Field(name, cell[0], start=cell.start(), quoted=True)
                    for name, cell in zip(columns, cells, strict=True)
                ]
                table.rows.append(Row("", top, True, own))
            continue
        following = lines[number + 1][0] if number + 1 < len(lines) else ""
        if len(cells) > 2 and _is_header(cells) and following.count(mark) == body.count(mark):
            columns = [cell[0] for cell in cells]
            continue
        if len(pairs) > 2 and sum(len(pair[0]) + 3 for pair in pairs) >= len(body):
            own = [Field(pair[1].strip(), pair[2], start=pair.start(2), quoted=True) for pair in pairs]
            table.rows.append(Row("", top, True, own)) if len(lines) > 1 else top.fields.extend(own)
            continue
        labelled = _LABELLED.fullmatch(body)
        if labelled and not labelled[2].startswith("//") and len(labelled[1].split()) <= 3:
            item = Field(labelled[1].strip(), labelled[2], start=line.start() + labelled.start(2), quoted=True)
        else:
            item = Field("", body, start=line.start(), quoted=True)
        after_gap = number > 0 and text.count("\n", lines[number - 1].end(), line.start()) > 1
        if item.key and not item.is_prose:
            # A blank line or a repeated label starts the next record of a listing.
            if after_gap or len(parent.fields) > 60 or any(item.key == other.key for other in parent.fields):
                parent = Row("", top, True)
                table.rows.append(parent)
            parent.fields.append(item)
        elif number == 0:
            top.fields.append(item)
        else:
            table.rows.append(Row("", top, True, [item]))


def _separator(line: str) -> str:
    return next((mark for mark in _CELL if line.count(mark) > 1), "")


def _is_header(cells: list[re.Match[str]]) -> bool:
    return all(
        len(cell[0]) <= 30 and cell[0].count(" ") < 3 and not cell[0][0].isdigit() and "=" not in cell[0]
        for cell in cells
    )


class _Walk:
    def __init__(self, table: Table, known_secrets: Iterable[str]) -> None:
        self.rows = table.rows
        self.known = known_secrets

    def into(self, row: Row, data: Any, key: str, path: str, group: str, depth: int) -> None:
        if depth > DEEPEST:
            row.fields.append(Field(key, "…", path))
        elif isinstance(data, dict):
            self._object(row, data, key, path, group, depth)
        elif isinstance(data, list):
            self._list(row, data, key, path, group, depth)
        else:
            text = data if isinstance(data, str) else json.dumps(data)
            hidden = secrets.hide_field(f"{group} {key}" if group else key, text, self.known)
            row.fields.append(Field(key or "value", hidden, path, None, group, type(data) is str))

    def _object(self, row: Row, data: dict[str, Any], key: str, path: str, group: str, depth: int) -> None:
        if is_collection(data):
            for name, item in data.items():
                member = self._row(key, row, True)
                if name not in item.values():
                    member.fields.append(
                        Field("key", secrets.hide_field("", name), child_path(path, name), quoted=True)
                    )
                self._members(member, item, child_path(path, name), "", depth)
        elif key and not row.listed and not (row.parent is None and key.lower() in _ENVELOPES):
            self._members(self._row(key, row, False), data, path, "", depth)
        else:
            self._members(row, data, path, key if row.listed else "", depth)

    def _members(self, row: Row, data: dict[str, Any], path: str, group: str, depth: int) -> None:
        label = next((data[key] for key in ("name", "key", "label", "field") if key in data), None)
        for name, item in data.items():
            if name == "value" and isinstance(label, str) and isinstance(item, str):  # a field that names itself
                item = type(item)(secrets.hide_field(label[:80], item))
            self.into(row, item, name, child_path(path, name), group, depth + 1)

    def _list(self, row: Row, data: list[Any], key: str, path: str, group: str, depth: int) -> None:
        if not data:
            row.fields.append(Field(key or "value", "[]", path, None, group))
        for number, item in enumerate(data):
            if isinstance(item, dict):
                self._members(self._row(key, row, True), item, f"{path}[{number}]", "", depth)
            else:
                own_row = isinstance(item, list) or len(data) > _SHORT_LIST
                self.into(
                    self._row(key, row, True) if own_row else row, item, key, f"{path}[{number}]", group, depth + 1
                )

    def _row(self, name: str, parent: Row, listed: bool) -> Row:
        self.rows.append(Row(name, parent, listed))
        return self.rows[-1]


def is_collection(data: dict[str, Any]) -> bool:
    """An object whose keys are ids rather than field names."""
    if not data or not all(isinstance(item, dict) for item in data.values()):
        return False
    return all(any(map(str.isdigit, name)) or name in item.values() for name, item in data.items()) or (
        len(data) > 3 and len({tuple(item) for item in data.values()}) == 1
    )


def child_path(path: str, name: str) -> str:
    return f"{path}.{name}" if _PLAIN_KEY.fullmatch(name) else f"{path}[{json.dumps(name, ensure_ascii=False)}]"


def all_fields(table: Table) -> Iterator[Field]:
    return (item for row in table.rows for item in row.fields)
