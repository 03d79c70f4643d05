"""Sources that a packet fetches only when the newest question needs them."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from casefacts.desk.declare import Declaration
from casefacts.errors import InputError, ScopeError, shown
from casefacts.extract import rows, secrets
from casefacts.history import History
from casefacts.language.words import name_parts, stem, tokens
from casefacts.packet import fields

LONGEST = 20_000  # characters kept of what a source returns
_OWNERS = {"customer": "customer", "customer id": "customer", "tenant": "tenant", "tenant id": "tenant"}


@dataclass(frozen=True, slots=True)
class Scope:
    """Whose case it is. It comes from the authenticated caller, never from the conversation."""

    tenant: str
    case: str
    customer: str | None


@dataclass(frozen=True, slots=True)
class Document:
    """What a source returns, where there is more to say than its content."""

    content: str | Mapping[str, object]
    version: str | None = None
    customer: str | None = None  # its owner. A document with none, such as a policy, is anyone's
    tenant: str | None = None


Fetched: TypeAlias = Document | Mapping[str, object] | str | None
Fetch: TypeAlias = Callable[[Scope], Fetched | Awaitable[Fetched]]


class Source:
    def __init__(self, name: str, fetch: Fetch, topics: Sequence[str] | Callable[[str], bool]) -> None:
        listed = isinstance(topics, list | tuple) and all(isinstance(topic, str) and tokens(topic) for topic in topics)
        if not callable(topics) and not (listed and topics):
            raise InputError(f"topics must be a list of words or phrases, or a function, not {shown(topics)}")
        self.name, self.fetch, self.topics = name, fetch, topics

    def is_needed(self, question: str) -> bool:
        if callable(self.topics):
            return self.topics(question)
        said = set(map(stem, tokens(question)))
        return any(said.issuperset(map(stem, tokens(topic))) for topic in self.topics)


def needed(history: History, sources: Sequence[Source]) -> list[Source]:
    """Those that the customer's own newest words call for, and that have not been fetched since."""
    if not sources or not history.newest_user:
        return []
    question = " ".join(sentence.text for sentence in history.reading(history.newest_user).own)
    fetched = {record.key for record in history.fold.recent("application", "document") if record.turn == history.turn}
    return [source for source in sources if source.name not in fetched and source.is_needed(question)]


def admit(fetched: object, scope: Scope) -> Document:
    """What a source returned, as text. Raises ScopeError if it is someone else's."""
    document = fetched if isinstance(fetched, Document) else Document("nothing on file" if fetched is None else fetched)  # type: ignore[arg-type]
    content = document.content
    table = rows.parse(content if isinstance(content, str) else json.dumps(content, default=str))
    claims = [("customer", document.customer), ("tenant", document.tenant)]
    for item in rows.all_fields(table) if table.structured else ():
        name = " ".join((item.path or "").split(".")[-2:]) if item.key.lower() == "id" else item.key
        named = _OWNERS.get(" ".join(name_parts(name)))
        claims += [(named, item.text)] if named and item.text not in rows.BLANK else []
    for whose, owner in claims:
        if owner is not None and str(owner) != getattr(scope, whose):
            raise ScopeError(f"it belongs to another {whose}")
    if isinstance(content, str) and not table.structured:
        text = secrets.hide_all(content)
    else:
        text = "; ".join(
            f"{row.name}: {fields.join(row.fields)}".removeprefix(": ") for row in table.rows if row.fields
        )
    return Document(text if len(text) <= LONGEST else text[:LONGEST] + " […]", document.version)


def record(declaration: Declaration, name: str, document: Document | None) -> None:
    """None is a fetch that failed, which takes the place of the last one all the same."""
    for old in declaration.fold.recent("application", "document"):
        if old.key == name and old.status != "superseded":
            declaration.move(old, "superseded")
    status, text = ("current", str(document.content)) if document else ("unconfirmed", "")
    declaration.add("fact", status, "document", text, key=name, origin=name, policy=document and document.version)
