"""A cracked monitor, over two days and two processes that share nothing but a ledger file.

    python examples/damaged_monitor.py               both days, on a temporary file
    python examples/damaged_monitor.py day1 FILE
    python examples/damaged_monitor.py day2 FILE

No model is called. The agent's lines are scripted, and what a model would be sent is printed.
"""

import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import casefacts

ORDER = "MN-48213"
PROFILE = casefacts.Profile(policy="returns-v7", tools={"ship_replacement": {"needs_approval": True}})
BUDGET = 600  # small, so that even this short conversation does not fit word for word


class Clock:
    """The story's time, in the place of `time.time`."""

    def __init__(self, time: str) -> None:
        self.set(time)

    def set(self, time: str) -> None:
        self.now = datetime.fromisoformat(time + "Z").timestamp()

    def __call__(self) -> float:
        return self.now


def customer(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def support(text: str) -> dict[str, str]:
    return {"role": "assistant", "content": text}


def show(title: str, text: object) -> None:
    print(f"=== {title}\n{text}\n")


def show_packet(title: str, case: casefacts.Case) -> None:
    messages = case.packet(BUDGET).messages
    show(title, "\n".join(f"{message['role']}: {message['content']}" for message in messages))


def day1(path: str) -> None:
    clock = Clock("2026-03-09 14:00")
    with casefacts.open(path, profile=PROFILE, clock=clock) as ledger:
        case = ledger.case("ticket-7731", customer="cus_ines")
        case.add(
            customer(f"The monitor in order {ORDER} came with a cracked panel. I need a working one by Friday."),
            support("I am sorry about that. A replacement normally needs the monitor back in its original box."),
            customer("The box was crushed in transit, so there is nothing left to send it back in."),
            support("That takes an exception, which I cannot grant. I will bring in a colleague who can."),
        )
        show("Before the exception: may it ship?", case.check("ship_replacement", {"order_id": ORDER}))

        clock.set("2026-03-09 14:20")
        case.commit(
            "replace the monitor without its original packaging",
            by="Dana Okafor",
            action="ship_replacement",
            issue=ORDER,
            evidence="EXC-2291",
        )
        case.set_fact("replacement dispatch", "queued at the Leeds depot", issue=ORDER, source="dispatch")
        case.add(
            support("I have approved the exception, so you do not need the box."),
            channel="representative",
            author="Dana Okafor",
        )
        case.add(
            customer("Thank you. While I am here, do you sell an arm that fits it?"),
            support("Yes. Any arm with a standard square plate fits, and we stock both single and double ones."),
            customer("Does the single one clamp to a glass desk?"),
            support("It is not meant for glass. A free-standing base is safer, and there are a few in the shop."),
            customer("I will think about it. Goodbye for now."),
            support("Goodbye, and thank you for your patience."),
        )
        show("Day 1: the brief for whoever comes next", case.brief())


def day2(path: str) -> None:
    clock = Clock("2026-03-10 09:05")
    with casefacts.open(path, profile=PROFILE, clock=clock) as ledger:

        @ledger.source("returns policy", topics=["return", "policy", "eligible"])
        def returns_policy(scope: casefacts.Scope) -> casefacts.Document:
            return casefacts.Document("A damaged item is replaced once photos of it have been reviewed.", "returns-v7")

        case = ledger.case("ticket-7731", customer="cus_ines")
        case.add(customer("When will my replacement arrive?"))
        try:
            case.set_fact("replacement dispatch", ask_dispatch(ORDER), issue=ORDER, source="dispatch")
        except ConnectionError:
            case.cannot_confirm("replacement dispatch", issue=ORDER, source="dispatch")
        show_packet("Day 2: arrival is asked about, and dispatch is down", case)
        show("A draft that makes up a date", case.check_reply("It will be with you on March 12."))
        case.add(support("Your replacement is approved. I cannot confirm that it has shipped: dispatch is offline."))
        show("With the exception: may it ship?", case.check("ship_replacement", {"order_id": ORDER}))

        clock.set("2026-03-10 11:30")
        [exception] = case.state().find("commitment", "approved")
        case.revoke(exception, by="Marek Lind", reason="a damage claim needs photos first")
        case.add(customer("Any news? What does your policy say about this?"))
        show_packet("Day 2: a supervisor has reversed the approval", case)
        show("After the reversal: may it ship?", case.check("ship_replacement", {"order_id": ORDER}))


def ask_dispatch(order: str) -> str:
    raise ConnectionError(f"no answer about {order}")


def main(arguments: list[str]) -> None:
    days = {"day1": day1, "day2": day2}
    if not arguments:
        with tempfile.TemporaryDirectory() as folder:
            for day in days:
                subprocess.run([sys.executable, __file__, day, str(Path(folder, "cases.db"))], check=True)
    elif len(arguments) == 2 and arguments[0] in days:
        days[arguments[0]](arguments[1])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
