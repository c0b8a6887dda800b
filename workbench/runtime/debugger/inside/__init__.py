"""Scripts that run inside the sandbox. The workbench sends their text and never imports them.

Their Python is the one that gdb was built with, or the project's own, so they keep to what 3.8 has.
"""
