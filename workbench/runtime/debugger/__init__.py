"""gdb and pdb in the sandbox: names and types in scope, and the engineer's debugger."""
