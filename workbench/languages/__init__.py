"""One package for each language: its build, its probes and its patch shapes."""
