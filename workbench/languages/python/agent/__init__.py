"""Runs inside the project's interpreter, from Python 3.9 on, and so uses only the standard library."""
