"""The `casefacts` command: a thin user of the library."""

import sys


def main() -> None:
    from casefacts.cli.commands import app
    from casefacts.cli.terminal import safe
    from casefacts.errors import CasefactsError

    try:
        app()
    except CasefactsError as error:
        print(f"casefacts: {safe(str(error), lines=False)}", file=sys.stderr)
        sys.exit(2)
