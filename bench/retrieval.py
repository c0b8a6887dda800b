"""How long retrieval takes with 10,000 skills.

    python bench/retrieval.py

The skills are the starter bank's, each made distinct with seeded random words, in real files. Vectors are lexical. It
fails if the slowest of 200 retrievals, the query's embedding included, takes 50 ms. Opening happens once a session.
"""

import os
import random
import re
import sys
import tempfile
import time

from msgspec.structs import replace

from workbench.skills.bank import open_bank
from workbench.skills.record import render
from workbench.skills.store import STARTER, own_folder, read_folder, write_skill

SKILLS, QUERIES, MOST_SECONDS = 10_000, 200, 0.05


def main() -> int:
    rng, models = random.Random(0), read_folder(STARTER).skills
    words = sorted({word for one in models for word in re.findall(r"[a-z]{4,}", one.body)})
    for number in range(SKILLS):
        header = (model := rng.choice(models)).header
        header = replace(header, title=" ".join(rng.sample(words, 8)), project=f"project{number % 50}", facts={})
        write_skill(own_folder(), "experiences", f"skill-{number}", render(header, model.body))
    for cache in ("no", "a"):
        started = time.perf_counter()
        bank = open_bank(None, remote=False)
        print(f"opening {len(bank.skills):,} skills with {cache} cache: {time.perf_counter() - started:.1f} s")
    times = []
    for _ in range(QUERIES):
        started = time.perf_counter()
        bank.retrieve(
            " ".join(rng.sample(words, 12)), project="project7", bug_class=rng.choice(models).header.bug_class
        )
        times.append(time.perf_counter() - started)
    print(f"a retrieval: median {sorted(times)[QUERIES // 2] * 1e3:.1f} ms, slowest {max(times) * 1e3:.1f} ms")
    return int(max(times) >= MOST_SECONDS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        sys.exit(main())
