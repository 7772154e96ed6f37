"""What the encoders say, when they said it, and whether it can be believed.

`sensor.py` is the entry. It converts each reading's stamp to the controller's time (`clock.py`),
looks up what had been commanded by then (`history.py`), and has each joint compare the two
(`watch.py`). That gives the errors for the feedback, the faults, and the data from which
`latency.py` estimates the drive's delay. `takeover.py` decides where a new motion starts.
"""
