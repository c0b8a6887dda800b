"""Look up each line of a file, and check that no answer is about somebody else."""

import sys
from pathlib import Path

import guests

database = guests.open_list()
for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    for name, room in guests.rooms_of(database, line):
        assert name == guests.tidy(line), f"asked for {line!r}, and was told of {name}"
        print(name, room)
