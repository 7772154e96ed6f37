"""The controller's states, and the one table of how it gets from each to the next.

A move goes IDLE -> MOVING -> HOLDING, and a jog IDLE -> JOGGING -> HOLDING. Three states brake, and
differ in what follows: PAUSING leads to PAUSED, BRAKING to IDLE, and STOPPING to STOPPED, which
only a reset leaves.
"""

from __future__ import annotations

from enum import Enum

from scarakit._control.outcome import Code, Outcome


class State(Enum):
    """A state of the controller. Each one's value is its meaning."""

    WAITING = "there is no fresh reading of every joint, or no way to the drive"
    IDLE = "at rest; a position drive is sent nothing"
    HOLDING = "at rest after a motion; a position drive is sent its last position"
    MOVING = "following a plan or a trajectory, until the measured arm has arrived"
    PAUSING = "braking on the path, to go on later"
    PAUSED = "standing on the path"
    JOGGING = "following a jog"
    BRAKING = "braking on the path, after a cancel or a fault"
    STOPPING = "braking on the path, after a stop"
    STOPPED = "at rest, and refusing all motion"


class Event(Enum):
    """A cause for a change of state: a request, or something that the controller finds."""

    MOVE = "move"
    JOG = "jog"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    STOP = "stop"
    RESET = "reset"
    READY = "ready"  # the readings are fresh, and nothing else stands in the way
    UNREADY = "unready"
    FAULT = "fault"
    STANDS = "stands"  # a brake has brought the commands to rest
    DONE = "done"  # a move has arrived, or a jog has been let go and has run out


_S, _E = State, Event
# An event that a state does not list changes nothing in it; such a request is refused.
TRANSITIONS: dict[State, dict[Event, State]] = {
    _S.WAITING: {_E.READY: _S.IDLE, _E.STOP: _S.STOPPED},
    _S.IDLE: {_E.MOVE: _S.MOVING, _E.JOG: _S.JOGGING, _E.UNREADY: _S.WAITING, _E.STOP: _S.STOPPED},
    _S.HOLDING: {_E.MOVE: _S.MOVING, _E.JOG: _S.JOGGING, _E.FAULT: _S.IDLE, _E.STOP: _S.STOPPED},
    _S.MOVING: {
        _E.DONE: _S.HOLDING,
        _E.PAUSE: _S.PAUSING,
        _E.RESUME: _S.MOVING,
        _E.CANCEL: _S.BRAKING,
        _E.FAULT: _S.BRAKING,
        _E.STOP: _S.STOPPING,
    },
    _S.PAUSING: {
        _E.DONE: _S.HOLDING,
        _E.STANDS: _S.PAUSED,
        _E.PAUSE: _S.PAUSING,
        _E.RESUME: _S.MOVING,
        _E.CANCEL: _S.BRAKING,
        _E.FAULT: _S.BRAKING,
        _E.STOP: _S.STOPPING,
    },
    _S.PAUSED: {
        _E.PAUSE: _S.PAUSED,
        _E.RESUME: _S.MOVING,
        _E.CANCEL: _S.BRAKING,
        _E.FAULT: _S.BRAKING,
        _E.STOP: _S.STOPPING,
    },
    _S.JOGGING: {
        _E.DONE: _S.HOLDING,
        _E.JOG: _S.JOGGING,
        _E.PAUSE: _S.BRAKING,
        _E.CANCEL: _S.BRAKING,
        _E.FAULT: _S.BRAKING,
        _E.STOP: _S.STOPPING,
    },
    _S.BRAKING: {_E.STANDS: _S.IDLE, _E.STOP: _S.STOPPING},
    _S.STOPPING: {_E.STANDS: _S.STOPPED},
    _S.STOPPED: {_E.RESET: _S.IDLE},
}

AT_REST = (_S.WAITING, _S.IDLE, _S.HOLDING, _S.STOPPED)

# Why a state refuses a move or a jog. WAITING has the sensor say why.
REFUSALS = {
    **dict.fromkeys(
        (_S.MOVING, _S.PAUSING, _S.PAUSED), Outcome(Code.BUSY, "a move is running, and goes on")
    ),
    _S.JOGGING: Outcome(Code.BUSY, "the arm is being jogged"),
    _S.BRAKING: Outcome(Code.BUSY, "the arm is still braking"),
    **dict.fromkeys(
        (_S.STOPPING, _S.STOPPED), Outcome(Code.STOPPED, "the arm is stopped until it is reset")
    ),
}

# The words that users see, in `Robot.state` and on the status topic.
LABELS = {
    _S.WAITING: "waiting",
    _S.IDLE: "holding",
    _S.HOLDING: "holding",
    _S.MOVING: "moving",
    _S.PAUSING: "moving",
    _S.PAUSED: "paused",
    _S.JOGGING: "jogging",
    _S.BRAKING: "braking",
    _S.STOPPING: "braking",
    _S.STOPPED: "stopped",
}
