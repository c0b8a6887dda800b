import sqlite3
import sys
from pathlib import Path

import shop

queries = set()


class Cursor(sqlite3.Cursor):
    def execute(self, query, values=()):
        queries.add(query)
        return super().execute(query, values)


class Connection(sqlite3.Connection):
    """Like a database's log, it keeps the text of each query."""

    def cursor(self):
        return super().cursor(Cursor)

    def execute(self, query, values=()):
        return self.cursor().execute(query, values)


database = shop.open_shop(Connection)
queries.clear()
for line in Path(sys.argv[1]).read_text(errors="replace").splitlines():
    if line == "/log":
        print("different queries:", len(queries))
        continue
    found = shop.search(database, line)
    assert "unreleased kettle" not in found, f"{line} shows a hidden product"
    print(found)
