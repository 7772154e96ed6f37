"""The private services and topics by which a Python client reaches the stack."""

from scarakit_nodes._inbox import best_effort

# Of the path generator: the service for moves, its news of them, and the client's receipts.
QUEUE, NEWS, RECEIPTS = "_motion/queue", "_motion/news", "_motion/receipts"
NEWS_QOS = best_effort(16)  # news may be lost, as it is repeated until its receipt comes
# Of the controller: the service for all other requests, and the rows of logs.
PANEL, ROWS = "_motion/panel", "_motion/rows"
ROWS_KEPT = 200  # messages that may wait for a slow client
