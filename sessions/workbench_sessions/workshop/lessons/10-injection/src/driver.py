import sys
from pathlib import Path

import shop

for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    found = shop.search(shop.open_shop(), line)
    assert "unreleased kettle" not in found, f"{line} shows a hidden product"
    print(found)
