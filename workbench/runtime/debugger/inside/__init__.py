"""Scripts that run in gdb's own Python, inside the sandbox. The workbench sends their text and never imports them."""
