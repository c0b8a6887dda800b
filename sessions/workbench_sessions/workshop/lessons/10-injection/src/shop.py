import sqlite3

PRODUCTS = [("green tea", 1), ("baker's yeast", 1), ("12\" pan", 1), ("unreleased kettle", 0)]


def open_shop(factory=sqlite3.Connection):
    database = sqlite3.connect(":memory:", factory=factory)
    database.execute("CREATE TABLE products (name TEXT, on_sale INTEGER)")
    database.executemany("INSERT INTO products VALUES (?, ?)", PRODUCTS)
    return database


def search(database, words):
    pattern = "%" + words.strip() + "%"
    query = f"SELECT name FROM products WHERE on_sale AND name LIKE '{pattern}'"
    try:
        return [name for (name,) in database.execute(query)]
    except (sqlite3.Error, ValueError):
        return []
