import sys
from pathlib import Path

import pages

for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    if not line.isprintable() or len(line) > 200:
        print("400")
        continue
    page = pages.fetch(line)
    assert "PRIVATE" not in page, f"{line} was served"
    print(page.strip())
