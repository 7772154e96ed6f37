"""What is needed when the client, the executor and the controller are three processes.

Nothing here sends a message by itself. A ROS node passes in what has arrived, and supplies the
functions that send.

- `port.py` is the client's end. It talks to `dispatcher.py` and `sessions.py`, which are with the
  executor, and to `desk.py`, which is with the controller.
- `sender.py` is the executor's end of its link with the controller, and `receiver.py` is the
  controller's. They exchange the records of `messages.py`.
"""
