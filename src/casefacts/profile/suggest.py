"""Drafts a profile from transcripts: for each tool, the fields that later turns really used."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from casefacts.errors import InputError
from casefacts.extract import outcomes, rows
from casefacts.extract.exchange import names_issue
from casefacts.extract.values import MONEY_WORDS, figure
from casefacts.history import History
from casefacts.language.words import fold, name_parts

_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_OWNERS = frozenset({("user", "id"), ("customer", "id"), ("customer",)})
_MANY_KEYS = 12  # past this many keys under one object, they are data and not field names


@dataclass(slots=True)
class _Tool:
    results: int = 0
    seen: Counter[str] = field(default_factory=Counter)
    used: Counter[str] = field(default_factory=Counter)
    choices: set[str] = field(
        default_factory=set
    )  # fields that tell apart the rows of a list from which one was chosen


def suggest(histories: list[History]) -> str:
    """A profile, as TOML."""
    tools: dict[str, _Tool] = defaultdict(_Tool)
    for history in histories:
        _study(history, tools)
    if not tools:
        raise InputError("the transcripts have no tool result in JSON, so there is nothing to suggest")
    lines = [
        f"# Drafted from {len(histories)} conversations. A field that none of them used is left out: read before use."
    ]
    for name, tool in sorted(tools.items()):
        lines += ["", *_section(name, tool)]
    return "\n".join(lines)


def _study(history: History, tools: dict[str, _Tool]) -> None:
    later, figures, passed = "", set[str](), set[str]()
    for entry in reversed(history.entries.values()):
        message = entry.message
        if message.role == "assistant":
            said = fold(" ".join([message.text, *(item.text for x in entry.exchanges for item in x.arguments)]))
            later = f"{said}\n{later}"[:200_000]
            figures.update(map(figure, _NUMBER.findall(said)))
            passed.update(item.text for exchange in entry.exchanges for item in exchange.arguments)
        for exchange, result in zip(entry.exchanges, message.results, strict=False):
            data = rows.load(result.text)
            if exchange.outcome == "failed" or not isinstance(data, dict | list):
                continue
            tool, leaves = tools[exchange.call.name], list(_leaves(data, ()))
            tool.results += 1
            tool.seen.update({path for path, _ in leaves})
            tool.used.update({path for path, text in leaves if _is_used(text, later, figures)})
            tool.choices.update(_choices(leaves, passed))


def _leaves(data: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(data, list):
        for item in data:
            yield from _leaves(item, (*path[:-1], path[-1].removesuffix("[]") + "[]") if path else ("[]",))
    elif isinstance(data, dict) and len(path) < rows.DEEPEST:
        keyed = rows.is_collection(data)
        for key, item in data.items():
            yield from _leaves(item, (*path, "*[]" if keyed else "*" if "." in key or "[" in key or not key else key))
    elif not isinstance(data, dict):
        yield ".".join(path), data if isinstance(data, str) else json.dumps(data)


def _is_used(text: str, later: str, figures: set[str]) -> bool:
    if text in ("true", "false", "null", ""):
        return False
    if isinstance(text, rows.Number):
        return len(text) > 1 and figure(text) in figures
    spellings = {fold(text), fold(text).replace("_", " ")}
    return any(word in later and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", later) for word in spellings)


def _choices(leaves: list[tuple[str, str]], passed: set[str]) -> set[str]:
    """The agent chooses a row by fields that no call ever names: its price, whether it is available, its options."""
    lists = {path.rpartition("[]")[0] for path, text in leaves if "[]" in path and text in passed}
    values: dict[str, set[str]] = defaultdict(set)
    for path, text in leaves:
        if "[]" in path and path.rpartition("[]")[0] in lists:
            values[path].add(text)
    return {path for path, texts in values.items() if len(texts) > 1 or texts & {"true", "false"}}


def _section(name: str, tool: _Tool) -> list[str]:
    def plain(path: str) -> str:
        return path.replace("[]", "").lstrip(".")

    def decides(path: str) -> bool:
        key = plain(path).rpartition(".")[2]
        return outcomes.is_status(rows.Field(key, "")) or not MONEY_WORDS.isdisjoint(name_parts(key)[-1:])

    wanted = {
        plain(path)
        for path in tool.seen
        if tool.used[path] or path in tool.choices or ("." not in path and decides(path))
    }
    every = dict.fromkeys(map(plain, tool.seen))
    parents = Counter(path.rpartition(".")[0] for path in every)
    kept = Counter(path.rpartition(".")[0] for path in wanted)
    # Where the keys are themselves data, as with a product's options, the next result will have others.
    whole = {
        parent for parent, size in parents.items() if kept[parent] and size > _MANY_KEYS and _keys_vary(tool, parent)
    }
    keep = sorted({parent or "*" if (parent := path.rpartition(".")[0]) in whole else path for path in wanted if path})
    dropped = sorted(path for path in every if path not in wanted and path.rpartition(".")[0] not in whole)
    header = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)
    lines = [f"[tools.{header}]  # {tool.results} results"]
    if keep:
        lines += ["keep = [", *(f"    {json.dumps(path)}," for path in keep), "]"]
        lines += [f"# Left out: {json.dumps(dropped[:40])[1:-1]}"] * bool(dropped)
    issue = next((path for path in every if names_issue(rows.Field(path, "A-100")) and "." not in path), None)
    owner = next((path for path in every if name_parts(path) in _OWNERS), None)
    lines += [f"issue = {json.dumps(issue)}"] * bool(issue)
    return lines + [f"# owner = {json.dumps(owner)}  # refuses another customer's result"] * bool(owner)


def _keys_vary(tool: _Tool, parent: str) -> bool:
    counts = [
        count for path, count in tool.seen.items() if path.replace("[]", "").lstrip(".").rpartition(".")[0] == parent
    ]
    named_in_words = sum(" " in path for path in tool.seen) * 3 > len(tool.seen)
    return named_in_words or 2 * sum(2 * count < tool.results for count in counts) > len(counts)
