"""The `scarakit` command: one module for each subcommand."""
