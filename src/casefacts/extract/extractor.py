"""Runs the rules over each new message, in the order in which they depend on each other."""

import re

from casefacts import markers
from casefacts.extract import claims, contradictions, disputes, facts, holds, releases, values, wishes
from casefacts.extract.carried import Carried
from casefacts.extract.scene import Scene
from casefacts.language.words import tokens
from casefacts.records.record import Source

_QUOTED_HOLD = re.compile(rf'(?:\[.*?\] )?(?:{markers.HOLD}|{markers.POSSIBLE_HOLD}): "(.*)"')
_QUOTED_VALUE = re.compile(r"(?:\[.*?\] )?([\w ]{1,40}): (.{1,200}?) \(replaces ")


def from_customer(scene: Scene) -> None:
    corrected = facts.note_values(scene)
    taken = releases.weigh_releases(scene)
    taken += holds.note_constraints(scene)
    taken += claims.note_claimed_approvals(scene)
    claims.weigh_reply_to_guess(scene)
    claims.weigh_reply_to_offer(scene)
    claims.note_suppositions(scene)
    changed_a_wish = wishes.note_wishes(scene, taken, corrected)
    if not (corrected or changed_a_wish or taken):
        facts.doubt_recent_values(scene)
    contradictions.weigh_denials(scene)
    disputes.weigh_disputes(scene)


def from_agent(scene: Scene, used_a_tool: bool, first_reply: bool) -> None:
    claims.note_agent_words(scene, used_a_tool)
    releases.weigh_agent_words(scene)
    wishes.weigh_answers(scene)
    facts.weigh_agent_reading(scene)
    if "disagrees" in scene.reading.cues or used_a_tool:
        disputes.weigh_disputes(scene)
    if first_reply:
        wishes.note_unanswered(scene, used_a_tool)


def from_carried_block(scene: Scene, block: Carried) -> None:
    """Holds and corrected values that a block quotes become `stated`, so that later words can still find them."""
    for line in block.lines:
        if hold := _QUOTED_HOLD.match(line.text):
            source = Source(scene.event, line.start + hold.start(1), line.start + hold.end(1))
            scene.add("constraint", "stated", "hold", hold[1], "customer", source)
        elif corrected := _QUOTED_VALUE.match(line.text):
            for value in values.find(corrected[2], tokens(corrected[2]), line.start + corrected.start(2))[:1]:
                scene.add("fact", "stated", value.type, value.text, "customer", scene.span(value), key=corrected[1])
