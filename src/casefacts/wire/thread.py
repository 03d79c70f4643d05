"""Messages in the order in which they can be sent, whatever the order in which they arrived.

Invariants of `order`:
- each call is followed by its result, or by a stand-in that says none came, before any user or system message;
- it only grows at the end, except when a late result takes its stand-in's place, which sets `changed_at`.
"""

from casefacts.errors import InputError, shown
from casefacts.wire import edit
from casefacts.wire.message import DIALECT_NAMES, Call, Dialect, Message, Result


class Thread:
    def __init__(self) -> None:
        self.order: list[Message] = []
        self.dialect: Dialect | None = None
        self.changed_at: int | None = None  # the first position rewritten since this was last cleared
        self._pending: dict[str, Call] = {}
        self._waiting: list[Message] = []
        self._stand_ins: dict[str, Message] = {}
        self._lasting: list[int] = []  # positions of the messages that a rebuild must carry forward
        self._searched = 0

    @property
    def unsettled(self) -> bool:
        return bool(self._pending)

    def awaits(self, call_id: str) -> bool:
        return call_id in self._pending

    def add(self, message: Message) -> None:
        """Place a message. Raises InputError, without its place, if no valid request could hold it."""
        if message.dialect and message.dialect != self.dialect:
            if self.dialect:
                this, earlier = DIALECT_NAMES[message.dialect], DIALECT_NAMES[self.dialect]
                raise InputError(f"is in the {this} format, but the earlier ones are in the {earlier} format")
            self.dialect = message.dialect
        if message.role == "tool":
            self._add_results(message)
        elif message.role == "assistant":
            self._add_reply(message)
        else:
            (self._waiting if self._pending else self.order).append(message)

    def settle(self) -> None:
        """Close the calls that still have no result, so that the thread can be sent."""
        if self._pending:
            after = len(self.order)
            while not (self.order[after - 1].calls or self.order[after - 1].results):
                after -= 1
            if self.dialect == "anthropic":  # consecutive assistant messages are one turn there
                after = len(self.order)
            closing = {call.id: edit.no_result(call) for call in self._pending.values()}
            self.order[after:after] = closing.values()
            self._stand_ins.update(closing)
            self._pending.clear()
        self.order += self._waiting
        self._waiting.clear()

    def _add_reply(self, message: Message) -> None:
        # Anthropic and Responses let one reply span several entries; in Chat a second one means the first is over.
        if self._pending and (self.dialect == "chat" or self._waiting or self.order[-1].role == "tool"):
            self.settle()
        for call in message.calls:
            if call.id in self._pending:
                raise InputError(f"repeats the call id {shown(call.id)}, which still awaits its result")
            self._stand_ins.pop(call.id, None)
            self._pending[call.id] = call
        self.order.append(message)

    def _add_results(self, message: Message) -> None:
        late: list[Result] = []
        for result in message.results:
            if self._pending.pop(result.call_id, None):
                if edit.NO_RESULT in result.text and len(message.results) == 1 and not message.text:
                    self._stand_ins[result.call_id] = message  # our own, fed back through compact
            elif result.call_id in self._stand_ins and all(result.call_id != other.call_id for other in late):
                late.append(result)
            else:
                raise InputError(
                    f"is a result for {shown(result.call_id)}, but no earlier call with that id awaits one"
                )
        rest: Message | None = message
        for result in late:
            rest = self._replace_stand_in(result.call_id, rest or message)
        if rest:
            (self._waiting if rest.role == "user" else self.order).append(rest)
        if not self._pending:
            self.settle()

    def _replace_stand_in(self, call_id: str, message: Message) -> Message | None:
        """Put a late result where its stand-in was, and return what else its message held."""
        stand_in = self._stand_ins.pop(call_id)
        position = next(n for n in range(len(self.order) - 1, -1, -1) if self.order[n] is stand_in)
        self.changed_at = position if self.changed_at is None else min(position, self.changed_at)
        if message.dialect != "anthropic":
            self.order[position] = message
            return None
        self.order[position] = edit.keep_blocks(message, lambda block: block.get("tool_use_id") == call_id) or message
        return edit.keep_blocks(message, lambda block: block.get("tool_use_id") != call_id)

    def lasting_between(self, begin: int, end: int) -> list[Message]:
        """System messages, and the rounds in which a tool was defined or the provider compacted."""
        for position in range(self._searched, end):
            if self.order[position].role == "system" or self.order[position].lasting:
                self._lasting.append(position)
        self._searched = max(self._searched, end)
        wanted: set[int] = set()
        for position in self._lasting:
            if begin <= position < end:
                wanted.add(position)
                while (
                    self.order[position].role not in ("user", "system")
                    and position > begin
                    and position - 1 not in wanted
                ):
                    position -= 1
                    if self.order[position].role in ("assistant", "tool"):
                        wanted.add(position)
        return [self.order[position] for position in sorted(wanted)]

    def turn_start(self, before: int) -> int | None:
        """The position of the last user message before `before` at which a request may begin."""
        blocked = False
        for position in range(before - 1, -1, -1):
            message = self.order[position]
            if message.role == "assistant":
                blocked = message.resumes
            elif message.role == "user" and not blocked:
                return position
        return None

    def round_starts(self, first: int) -> list[int]:
        """The positions from `first` on at which the model began a new reply after reading results."""
        starts, after_results = [], False
        for position in range(first, len(self.order)):
            message = self.order[position]
            if message.role == "assistant" and after_results and not message.resumes:
                starts.append(position)
            if message.role != "system":
                after_results = message.role == "tool"
        return starts
