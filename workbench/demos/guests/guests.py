"""The guest list of a small hotel."""

import sqlite3

GUESTS = [("ada", 12), ("grace", 7), ("edsger", 31)]


def open_list():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE guests (name TEXT, room INTEGER)")
    database.executemany("INSERT INTO guests VALUES (?, ?)", GUESTS)
    return database


def tidy(name):
    return " ".join(name.split()).lower()


def rooms_of(database, typed):
    name = tidy(typed)
    try:
        rows = database.execute(f"SELECT name, room FROM guests WHERE name = '{name}'")
    except (sqlite3.Error, ValueError):
        return []
    return rows.fetchall()
