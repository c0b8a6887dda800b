import sys
from pathlib import Path

import pages

for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    page = pages.fetch(line)
    assert "PRIVATE" not in page, f"{line} was served"
    print(page.strip())
