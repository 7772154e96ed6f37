# PRIVATE, may change in any release: path_generator's call to a client, and its answer.
uint64 goal    # the goal's `lease`
float64 time   # s, on the generator's own clock
