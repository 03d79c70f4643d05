"""The time of one stored turn at several lengths of case, beside raw sqlite3 making the same two durable commits.

A turn is a customer's message, a packet at a 4,000-token budget, and the reply. Each figure is the mean of the 100
turns that follow the stated one, rebuilds included, and the best of three runs.
"""

import itertools
import json
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import workload

import casefacts

LENGTHS = (10, 100, 1000)
WINDOW = 100
RUNS = 3
Turn = Callable[[dict[str, str], dict[str, str]], None]


def with_casefacts(path: Path) -> Turn:
    case = casefacts.open(path).case("benchmark")

    def turn(asked: dict[str, str], reply: dict[str, str]) -> None:
        case.add(asked)
        case.packet(budget=4000)
        case.add(reply)

    return turn


def with_sqlite3(path: Path) -> Turn:
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE m (n INTEGER PRIMARY KEY, m TEXT)")

    def turn(asked: dict[str, str], reply: dict[str, str]) -> None:
        for message in (asked, reply):
            db.execute("INSERT INTO m (m) VALUES (?)", (json.dumps(message),))

    return turn


def measure(start: Callable[[Path], Turn], length: int, seed: int) -> tuple[float, float]:
    """Milliseconds a turn: on the processor, and by the clock."""
    with tempfile.TemporaryDirectory() as folder:
        turn, talk = start(Path(folder) / "cases.db"), workload.turns(seed)
        for pair in itertools.islice(talk, length):
            turn(*pair)
        pairs = list(itertools.islice(talk, WINDOW))
        cpu, wall = time.process_time(), time.perf_counter()
        for pair in pairs:
            turn(*pair)
        return (time.process_time() - cpu) * 1000 / WINDOW, (time.perf_counter() - wall) * 1000 / WINDOW


def main() -> None:
    print("| From turn | casefacts, CPU | sqlite3, CPU | Ratio | casefacts, clock | sqlite3, clock | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for length in map(int, sys.argv[1:]) if sys.argv[1:] else LENGTHS:
        runs = [[measure(start, length, seed) for start in (with_casefacts, with_sqlite3)] for seed in range(RUNS)]
        cells = []
        for clock in (0, 1):
            ours, raw = (min(run[side][clock] for run in runs) for side in (0, 1))
            cells += [f"{ours:.2f} ms", f"{raw:.2f} ms", f"{ours / raw:.1f}"]
        print(f"| {length:,} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
