"""Scripts that run in gdb's own Python, inside the sandbox. The workbench sends their text and never imports them.

That Python is the one that gdb was built with, so they keep to what 3.8 has.
"""
