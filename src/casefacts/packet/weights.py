"""The numbers behind ranking, in one place. The unit is one rare word from the customer.

They were fitted on the conversations named in docs/figures.md, and then rounded.
"""

# A value, by its type.
ID = 5.0
NAME = 8.0
AMOUNT = 6.0
CONTACT = 8.0  # an email address or a phone number
ADDRESS = 7.0
MOMENT = 4.0  # a date or a time
ANSWER = 4.0  # a bare answer in words
ONE_WORD_NAME = 0.7  # against a name of several words
RESTATED = 0.1  # a value listed in the block although the story has it
ECHOED = 2.2  # a value that both sides have said

# How far words and values count, by who said them and in what setting.
ASIDE_WORDS = 0.3  # the customer's side question
ASIDE_VALUES = 0.8
ASIDE_REPLY_WORDS = 0.06
ASIDE_REPLY_VALUES = 0.25
AGENT_WORDS = 0.2
AGENT_VALUES = 0.6
AGREED_WORDS = 0.75  # a read-back, to which the customer said yes
AGREED_VALUES = 2.1
ACCEPTED_VALUES = 1.3  # a suggestion, to which the customer said yes
REPORT_WORDS = 0.45  # straight after a tool's result
REPORT_VALUES = 0.4
YOURS = 1.6  # an id or an amount that the agent gives the customer as their own
AGENT_NAMES = 0.7  # an agent names many things that come to nothing
STATEMENT = 0.6  # for a customer's statement, whatever its words
WISH = 1.0  # more so for a request or a choice
REPORT = 2.0  # for the agent's account of what a call did
DECISION = 3.0  # for the latest answers and agreements, even where every value in them is told elsewhere
LISTED = 0.7  # how fast an agent's values lose worth in a message that is crowded with them

# Time. Interest in a turn halves this many turns later, side questions not counted.
HALF_LIFE = 3.0
RECENCY = 0.6
IDLE = 0.2  # the recency of a turn that is about nothing in the case
OLD_MENTION = 0.1  # what is left of a mention long ago
AGENT_MENTION = 0.5  # against the customer's
CROWD = 7.0  # a message that names more values than this points at each of them less
OPENING = 2.0  # the message that says what the case is about
QUESTION = 2.0  # for a turn that shares a rare word with the newest message
ANCHOR = 0.6  # for a turn with a status or a call

# How surely speech refers to a field of a tool's result.
BY_ID = 3.0
BY_NUMBER = 2.7
BY_WORDS = 1.5
SHARED_TERM = 0.5  # how fast that falls with the number of rows that the term fits
LINKED = 0.2  # for the ids in a row that is pointed at, which other results may share

# Rows and fields.
TOOL_ID = 13.0
TOOL_VALUE = 1.6
LONG_ID = 0.7
ARGUMENT = 0.25
FAILED_LOOKUP = 2.0
ROW_UNNAMED = 0.7  # shared among the rows of a list that nobody has mentioned
ROW_NAMED = 1.6
STALE_ROW = 0.8  # what a named row keeps however old its result
HALF_SURE = 0.7  # the strength of mention at which a row is half as likely as it can be
ROW_FOCUS = 3.0  # how sharply the most mentioned row stands out from its neighbors
TOP_FIELD = 0.45
PART = 0.55  # a nested object, such as an address
OTHER_ID = 0.5  # a row's ids after its own
REST_OF_ROW = 0.2
FIELD = 0.15
FIELD_NAMED = 0.5
KEY_NAMED = 0.5  # a field whose key the dialogue has named
STATUS = 1.5
PASSED = 0.15  # an id that the agent has given to a tool before
NEXT_IN_LIST = 0.6  # an id in the list that the agent's latest calls are working through
BY_RANK = 1.5  # "the cheapest", "the latest"


# Room.
SNAPSHOT_FLOOR = 1100  # a budget this small is best spent nearly all on the snapshot
SNAPSHOT_SHARE = 0.45  # of a larger one, the rest goes to whole turns
LAST_TURN_SHARE = 0.05
OPEN_TURN_SHARE = 0.7  # past this, the older rounds of the open turn fold into the block
RESERVED_SHARE = 0.3  # for the block, however large the newest result
SHORTENED_SHARE = 0.32  # for a result that cannot fit whole
SPARSE_BELOW = 1000  # with less room than this, the story has few line numbers
TERSE_BELOW = 400  # and with less than this, nothing has any
TERSE_NARRATIVE = 0.3  # there, words count this much against values
