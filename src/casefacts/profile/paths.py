"""Paths into a result: keys with dots between them. A list is passed through, and `*` stands for any key."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from casefacts.extract.rows import Number, child_path, is_collection

LEFT_OUT = "_fields_left_out"


def select(data: Any, path: str) -> list[tuple[str, str]]:
    """The values at a path, each as its JSONPath and its exact text. Null is no value."""
    return list(_select(data, path.split("."), "$"))


def _select(data: Any, keys: list[str], where: str) -> Iterator[tuple[str, str]]:
    if isinstance(data, list):
        for number, item in enumerate(data):
            yield from _select(item, keys, f"{where}[{number}]")
    elif not keys:
        if data is not None:
            yield where, data if isinstance(data, str) else dump(data)
    elif isinstance(data, dict):
        for key in data if keys[0] == "*" else keys[:1] if keys[0] in data else ():
            yield from _select(data[key], keys[1:], child_path(where, key))


def first(data: Any, path: str | None) -> str | None:
    return next((text for _, text in select(data, path)), None) if path else None


def holds(data: Any, condition: Mapping[str, Sequence[str]]) -> bool:
    """Whether every path has values, and only those that are listed for it."""
    found = {path: [text for _, text in select(data, path)] for path in condition}
    return all(
        texts and ("*" in condition[path] or set(texts) <= set(condition[path])) for path, texts in found.items()
    )


def trim(data: Any, keep: Sequence[str]) -> str | None:
    """The result with only the fields to keep, or None if it has none of them."""
    kept = _keep(data, [path.split(".") for path in keep])
    if not _leaves(kept):
        return None
    dropped = _leaves(data) - _leaves(kept)
    if dropped and isinstance(kept, dict):
        return dump({**_without_repeated_keys(kept), LEFT_OUT: dropped})
    return dump(_without_repeated_keys(kept)) + f"\n[{dropped} fields left out.]" * bool(dropped)


def dump(data: Any) -> str:
    """JSON with no spaces, and with each number as it was written."""
    if isinstance(data, dict):
        return "{" + ",".join(f"{dump(key)}:{dump(item)}" for key, item in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ",".join(map(dump, data)) + "]"
    return data if isinstance(data, Number) else json.dumps(data, ensure_ascii=False)


def _keep(data: Any, paths: list[list[str]]) -> Any:
    if isinstance(data, list):
        return [_keep(item, paths) for item in data]
    if not isinstance(data, dict) or not all(paths):
        return data
    inner = {key: [path[1:] for path in paths if path[0] in (key, "*")] for key in data}
    return {key: _keep(data[key], rest) for key, rest in inner.items() if rest}


def _leaves(data: Any) -> int:
    if isinstance(data, dict | list):
        return sum(map(_leaves, data.values() if isinstance(data, dict) else data))
    return 1


def _without_repeated_keys(data: Any, top: bool = True) -> Any:
    """Rows that are filed under an id which each also holds say the same as a list of them."""
    if isinstance(data, list):
        return [_without_repeated_keys(item, False) for item in data]
    if not isinstance(data, dict):
        return data
    repeated = not top and is_collection(data) and all(key in item.values() for key, item in data.items())
    inner = {key: _without_repeated_keys(item, False) for key, item in data.items()}
    return list(inner.values()) if repeated else inner
