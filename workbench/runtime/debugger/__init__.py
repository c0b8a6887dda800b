"""gdb, for what it does best: names and types in scope, watchpoints, and the engineer's live look."""
