"""A clock for tests, which starts at 2026-03-09 14:00 UTC and moves `step` seconds each time that it is read."""

from datetime import UTC, datetime

START = datetime(2026, 3, 9, 14, tzinfo=UTC)


class Clock:
    def __init__(self, step=0):
        self.now, self.step = START.timestamp(), step

    def __call__(self):
        self.now += self.step
        return self.now
