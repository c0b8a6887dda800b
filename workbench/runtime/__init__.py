"""Builds and runs of the user's program. Nothing here is stored: it can all be made again from a State."""
