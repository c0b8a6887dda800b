import sys
from pathlib import Path

import words

for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    try:
        print(words.split(line))
    except words.SplitError:
        print("refused")
