"""One session on several screens. Only the host runs anything."""
