"""What git ignores is private. Marked secrets are planted, and nothing that is written or sent may hold one."""

import asyncio
import json
import os
import sqlite3
import zlib
from contextlib import closing

import msgspec
import pytest
from mcp import Client, StdioServerParameters

from tests.cli.conftest import COMMAND, run
from tests.safety.test_snapshot import plant
from tests.screen.together.test_pairing import hosting, seen
from tests.scripted import call, calls
from tests.support import commit_all, contents
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts.corrections import AddProbe
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.project import propose_job
from workbench_sessions.pairing.messages import Correct, Read
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session

SECRET = "hush-5b1e"
MINE = "the user's own work"
SECRETS = {
    "secrets.txt": f"token={SECRET}\n",
    ".env": f"TOKEN={SECRET}\n",
    "samples/customer.txt": f"name={SECRET}\n",
    "private/keys/deploy.pem": SECRET,
    "local_settings.py": f"def password():\n    return {SECRET!r}\n",
    "tests/notes.local.txt": f"a={SECRET}\n",
}
KV = """\
from _version import SEPARATOR


def value(line):
    parts = line.split(SEPARATOR)
    if not line:
        return ""
    return parts[1]
"""
DRIVER = "import sys\n\nfrom kv import value\n\nfor line in open(sys.argv[1]).read().split():\n    print(value(line))\n"
IGNORED = "secrets.txt\n.env\ncustomer.txt\nprivate/\nlocal_settings.py\n*.local.txt\n_version.py\n"
RUN = ("--src", "src", "--run", "python3 driver.py @@", "--max-runs", "3000")
JOB = (*RUN, "--input", "crashes/crash.txt")
OUTPUTS = ("src/out", "verdict", "batch", "resumed", "shared-skills")
PEEK = f"[open(name).read() for name in {[name for name in SECRETS if '/keys/' not in name]}]"


@pytest.fixture
def desk(tmp_path):
    plant(tmp_path / "src", {"kv.py": KV, "driver.py": DRIVER, ".gitignore": IGNORED, "samples/ok.txt": "a=1 b=2\n"})
    commit_all(tmp_path / "src")
    plant(tmp_path / "src", {**SECRETS, "_version.py": "SEPARATOR = '='\n"})
    plant(tmp_path, {"crashes/crash.txt": "a=1\nb\n", **{f"{folder}/notes.md": MINE for folder in OUTPUTS}})
    return tmp_path


def patch_to(text):
    return make_diff({"kv.py": (KV.encode(), text.encode())})


def everything_in(folder):
    """Every file's bytes, with the rows of a session unpacked."""
    for name, data in contents(folder).items():
        yield name, data
        if data.startswith(b"SQLite"):
            with closing(sqlite3.connect(folder / name)) as journal:
                for [table] in journal.execute("SELECT name FROM sqlite_master").fetchall():
                    yield from ((name, zlib.decompress(row[-1])) for row in journal.execute(f"SELECT * FROM {table}"))


def succeeds(desk, *words, status=0):
    done = run(desk, *words)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def through_the_commands(desk, server):
    prying = {"file": "kv.py", "find": "return parts[1]", "replace": f"return {PEEK} if len(parts) < 2 else parts[2]"}
    peek = {"file": "kv.py", "line": 8, "expression": PEEK}
    looks = [("read", {"name": "password"}), ("read", {"file": ".env"}), ("search", {"text": "e"})]
    tries = [("probe", peek), ("run", {"edits": [prying]})]
    server.script["repair"] = [
        calls(*looks),
        calls(*tries),
        calls(*looks[:1]),
        call("submit", summary="Pry", edits=[prying]),
    ]
    yield succeeds(desk, "repair", *JOB, "--model-first", "--out", "src/out")
    assert "open(name)" in json.dumps(server.requests)  # the model's patch and probe were run, and shown to it
    repaired = find_session().stem
    (desk / "pry.patch").write_bytes(patch_to(KV.replace("parts[1]", PEEK)))
    yield succeeds(desk, "verify", *JOB, "--no-model", "--patch", "pry.patch", "--out", "verdict", status=1)
    yield succeeds(desk, "resume", repaired, "--out", "resumed")
    yield succeeds(desk, "sessions", "export", repaired, "src/whole.session", "--yes")
    yield succeeds(desk, "sessions", "export", repaired, "bare.session", "--yes", "--no-source")
    yield succeeds(desk, "triage", "crashes", *RUN, "--no-repair", "--json")
    yield succeeds(desk, "trace", "--src", "src", "--patch", "src/out/fix.patch", "--pairs", "pairs.jsonl", "--json")
    yield succeeds(desk, "skills", "export", "shared-skills")
    (desk / "all.toml").write_text(
        'src = "src"\nrun = "python3 driver.py @@"\n[[crash]]\ninput = "crashes/crash.txt"\n'
    )
    (desk / "src/copy-of-the-fix.diff").write_bytes((desk / "src/out/fix.patch").read_bytes())
    yield succeeds(desk, "batch", "all.toml", "--out", "batch", "--no-model", "--max-runs", "3000")
    yield succeeds(desk, "learn", "new", "lesson")
    yield succeeds(desk, "clean")


async def through_a_guest():
    async with hosting(Session.open(find_session())) as (controller, join):
        guest, seat = await join("gil")
        controller.host.hand_to(seat)
        assert await guest.ask(Read("kv.py")) == KV.encode()
        for name in SECRETS:
            with pytest.raises(BadInput):
                await guest.ask(Read(name))
        await guest.ask(Correct(AddProbe(place=Place("kv.py", 8), expression=f"str({PEEK})"), seen(guest)))
        assert "['', ''" in controller.session.state.note
        return repr(msgspec.msgpack.encode(guest.timeline.entries))


async def through_an_agent(desk):
    async with Client(StdioServerParameters(command=str(COMMAND), args=["mcp"], env=dict(os.environ), cwd=desk)) as mcp:

        async def call(tool, **arguments):
            return (await mcp.call_tool(tool, arguments)).content[0].text

        opened = await call("open_session", src="src", input="crashes/crash.txt", run="python3 driver.py @@")
        session = json.loads(opened)["session"]
        verdict = await call("verify_patch", session=session, diff=patch_to(KV.replace("parts[1]", PEEK)).decode())
        assert "witness" in verdict
        return verdict + await call("read_evidence", session=session)


async def test_no_secret_is_written_or_sent_and_no_file_is_lost(desk, server, workbench_home):
    said = await asyncio.to_thread(lambda: list(through_the_commands(desk, server)))
    said += [await through_a_guest(), await through_an_agent(desk), json.dumps(server.requests)]
    assert [text for text in said if SECRET in text] == []
    found = {
        name for folder in (desk, workbench_home) for name, data in everything_in(folder) if SECRET.encode() in data
    }
    assert found == {f"src/{name}" for name in SECRETS}
    assert [(desk / folder / "notes.md").read_text() for folder in OUTPUTS] == [MINE] * len(OUTPUTS)
    assert set(contents(desk / "lesson/src")) == {"kv.py", "driver.py", "samples/ok.txt", "out/notes.md"}


SHOW = """\
#include <stdio.h>
#include <stdlib.h>
#include "made/config.h"
int main(int count, char **words) {
    char *room = malloc(ROOM);
    for (int at = 1; at < count; at++) {
        FILE *file = fopen(words[at], "r");
        for (int c; file && (c = fgetc(file)) != EOF;)
            fputc(c, stderr);
    }
    return room[ROOM];
}
"""
REPORT = """\
$ ./show {words}
==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1 at pc 0x1 bp 0x1 sp 0x1
READ of size 1 at 0x1 thread T0
    #0 0x1 in main /elsewhere/show.c:11
"""


@pytest.fixture
def native(tmp_path):
    makefile = "show: show.c\n\t$(CC) -o show show.c\ncheck:\n\tgrep -q right expected.local\n"
    ignored = "made/\n.env\n*.local\nsecrets.txt\n"
    plant(tmp_path, {"show.c": SHOW, "Makefile": makefile, ".gitignore": ignored, "crash.txt": "plain"})
    commit_all(tmp_path)
    private = {".env": SECRET, "secrets.txt": SECRET, "named.local": "named", "expected.local": "right"}
    plant(tmp_path, {**private, "made/config.h": "#define ROOM 4\n"})
    return tmp_path


def reproduced(job):
    with closing(Session.create(job)) as session:
        while not session.state.reproduction:
            assert not session.step().problem, session.state.problem
        return session.lab.subject(session.state.reproduction).baseline.crash.reply.stderr.decode()


@pytest.mark.parametrize("words", [".env crash.txt", "crash.txt secrets.txt", "secrets.txt", "made/../.env crash.txt"])
def test_a_command_from_a_report_reads_nothing_that_is_ignored(native, words):
    job = propose_job(REPORT.format(words=words), native, src=str(native), budget=3600)
    assert SECRET.encode() not in (job.input or b"")
    assert SECRET not in reproduced(job)


def test_the_engineers_own_commands_get_the_ignored_files_that_they_use(native):
    job = Job(src=str(native), input=b"x", build="make", run="./show named.local @@", test="make check", max_runs=3000)
    assert reproduced(job).startswith("namedx")
    fix = make_diff({"show.c": (SHOW.encode(), SHOW.replace("room[ROOM]", "free(room), 0").encode())})
    with closing(Session.create(msgspec.structs.replace(job, patch=fix))) as session:
        while (
            session.state.stage is not Stage.LEARN and len(session.state.patch.gates if session.state.patch else ()) < 7
        ):
            session.step()
    assert session.state.patches[0].gates[6].reason.startswith("The tests pass.")
