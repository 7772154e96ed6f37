"""The executor: a queue of tasks, which it checks, joins into one motion, and follows."""
