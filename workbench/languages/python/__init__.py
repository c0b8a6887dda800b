"""Python: rewritten at import, under a fork server, in the project's own interpreter."""
