import sys
from pathlib import Path

import styles

for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    print(styles.parse(line))
