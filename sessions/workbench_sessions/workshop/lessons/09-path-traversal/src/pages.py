import os

ROOT = os.path.abspath("site/public")


def locate(name):
    return os.path.join(ROOT, name)


def fetch(name):
    path = locate(name)
    if not os.path.isfile(path):
        return "404"
    with open(path, errors="replace") as file:
        return file.read(200)
