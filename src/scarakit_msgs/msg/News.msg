# PRIVATE, may change in any release: path_generator's news for a Python client, and its receipt.
uint64 session   # of that client
float64 time     # s, on the generator's own clock
uint64 serial    # of the last change that is told
string statuses  # JSON; empty in a receipt
