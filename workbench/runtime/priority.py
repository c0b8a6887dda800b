"""How builds and runs share the cores with the workbench itself."""

niceness = 0  # of every command; the app raises it, so that keys are answered before runs
