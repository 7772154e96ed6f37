"""G-code: text -> blocks of words -> a dialect -> a machine that runs them -> a sketch."""
