"""The table of transitions, and its picture in the manual."""

import xml.etree.ElementTree as ET

from scarakit._control.states import AT_REST, TRANSITIONS, Event, State
from support import ROOT


def test_the_picture_shows_exactly_the_table():
    drawn = set()
    for group in ET.parse(ROOT / "docs/images/states.svg").iterfind(".//{*}g[@class='edge']"):
        ends = group.find("{*}title").text.split("->")
        drawn |= {(*ends, text.text.strip()) for text in group.iterfind("{*}text")}
    assert drawn == {
        (state.name, after.name, event.value)
        for state, events in TRANSITIONS.items()
        for event, after in events.items()
        if after is not state
    }, "run scripts/state_picture.py"


def test_a_stop_leads_from_every_state_to_stopped_and_only_a_reset_leads_on():
    for state in set(State) - {State.STOPPING, State.STOPPED}:
        assert TRANSITIONS[state][Event.STOP] is (
            State.STOPPED if state in AT_REST else State.STOPPING
        )
    assert TRANSITIONS[State.STOPPING] == {Event.STANDS: State.STOPPED}
    assert list(TRANSITIONS[State.STOPPED]) == [Event.RESET]


def test_only_a_request_leads_from_rest_to_motion():
    starts = {
        event
        for state in AT_REST
        for event, after in TRANSITIONS[state].items()
        if after not in AT_REST
    }
    assert starts == {Event.MOVE, Event.JOG}
