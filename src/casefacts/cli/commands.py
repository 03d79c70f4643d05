"""The commands and their options."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

import casefacts
from casefacts import stateless
from casefacts.cli import terminal
from casefacts.errors import BudgetError, InputError, shown
from casefacts.ledger import DEFAULT_TENANT
from casefacts.options import DEFAULT_BUDGET
from casefacts.wire import transcript

app = typer.Typer(
    help="Shorten a long agent conversation and keep its facts exact.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # a pretty traceback would print local variables, and so customers' text
    rich_markup_mode=None,
)
profiles = typer.Typer(help="Draft and check case profiles.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(profiles, name="profile")
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Database = Annotated[Path, typer.Argument(metavar="DB", help="The ledger's file.")]


@app.command()
def demo() -> None:
    """Run a 40-turn refund case, and show a window of recent turns beside the packet."""
    from casefacts.cli.demo import run

    run()


@app.command()
def pack(
    file: Annotated[
        str, typer.Argument(help="A JSON list, request body, JSON Lines or Customer:/Agent: text. - is stdin.")
    ] = "-",
    budget: Annotated[int, typer.Option(help="Tokens for the conversation.")] = DEFAULT_BUDGET,
    layout: Annotated[
        Literal["append", "top"], typer.Option(help="top puts a block even on a history that fits.")
    ] = "append",
    profile: Annotated[Path | None, typer.Option(help="A case profile, in TOML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved conversation as the request that casefacts would send."""
    if file == "-" and sys.stdin.isatty():
        raise InputError("give a file, or pipe a transcript in")
    rules = casefacts.Profile.load(profile) if profile else None
    with _reading("standard input" if file == "-" else file):
        messages = transcript.read(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
        packet = stateless.pack(messages, budget, layout=layout, profile=rules)
    if as_json:
        terminal.write_json(packet.messages)
        return
    terminal.write(terminal.as_text(packet.messages))
    tokens = packet.tokens
    print(
        f"\n{tokens.total} of {budget} tokens: facts {tokens.facts}, summary {tokens.summary}, turns {tokens.turns}. "
        f"Messages left out: {packet.left_out.messages}; shortened: {len(packet.left_out.shortened)}.",
        file=sys.stderr,
    )


@profiles.command()
def suggest(
    transcripts: Annotated[list[Path], typer.Argument(help="Files of one conversation each, or JSON Lines of many.")],
) -> None:
    """Draft a profile from the fields of tool results that later turns really used."""
    from casefacts.profile.suggest import suggest

    files = [
        file
        for path in transcripts
        for file in (sorted(filter(Path.is_file, path.glob("[!.]*"))) if path.is_dir() else [path])
    ]
    histories = []
    for file in files:
        with _reading(str(file)):
            histories += [stateless.history_from(messages) for messages in transcript.read_all(file.read_bytes())]
    terminal.write(suggest(histories))


@profiles.command()
def example(name: Annotated[Literal["retail", "shopify", "stripe"], typer.Argument()]) -> None:
    """Print one of the example profiles."""
    from casefacts.profile.model import EXAMPLES

    terminal.write((EXAMPLES / f"{name}.toml").read_text("utf-8").rstrip())


@profiles.command()
def check(file: Path) -> None:
    """Say what is wrong with a profile, if anything is."""
    count = len(casefacts.Profile.load(file).tools)
    terminal.write(terminal.safe(f"{file}: valid, with rules for {count} tool{'s' * (count != 1)}."))


@app.command()
def cases(
    db: Database,
    tenant: Annotated[str | None, typer.Option(help="Only this tenant's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the cases in a ledger, the most recently active first."""
    with open_existing(db) as ledger:
        found = ledger.cases(tenant)
    if as_json:
        terminal.write_json([{**asdict(case), "updated": case.updated.isoformat(timespec="seconds")} for case in found])
        return
    rows = [
        [case.id, case.tenant, case.customer or "-", str(case.messages), f"{case.updated:%Y-%m-%d %H:%M}"]
        for case in found
    ]
    terminal.write(
        terminal.table([["CASE", "TENANT", "CUSTOMER", "MESSAGES", "UPDATED (UTC)"], *rows]) if rows else "No cases."
    )


@app.command()
def show(
    db: Database,
    case: Annotated[str, typer.Argument(help="The case's id.")],
    tenant: str = DEFAULT_TENANT,
    everything: Annotated[bool, typer.Option("--all", help="Include tools' fields and side remarks.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a stored case's records, each with its status and the message that it came from."""
    with open_existing(db) as ledger:
        state = ledger.case(case, tenant=tenant).state()
    if not state.event:
        raise InputError(
            f"{db} has no case {shown(case)} in tenant {shown(tenant)}; `casefacts cases` lists those that it has"
        )
    if as_json:
        terminal.write_json(state.to_dict())
        return
    minor = (
        []
        if everything
        else [r for r in state.records if r.type in ("field", "remark") and r.status != "disputed" and not r.declared]
    )
    rows = [
        [
            str(r.source.event),
            r.kind,
            r.status,
            r.by,
            r.issue or "-",
            f"{r.key or r.type}: {r.value}" if r.kind == "fact" else r.value,
        ]
        for r in state.records
        if r not in minor
    ]
    terminal.write(
        terminal.table([["FROM", "KIND", "STATUS", "BY", "ISSUE", "VALUE"], *rows]) if rows else "No records."
    )
    if minor:
        terminal.write(f"\n{len(minor)} more records (tools' fields, side remarks): add --all.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Put the file's name on whatever is wrong with it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except InputError as error:
        raise error if isinstance(error, BudgetError) else InputError(f"{name}: {error}") from None


def open_existing(db: Path) -> casefacts.Ledger:
    if not db.is_file():
        raise InputError(f"there is no ledger at {db}")
    return casefacts.open(db)
