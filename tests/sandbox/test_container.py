"""What a container must do beyond the contract."""

import socket
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPResponse
from pathlib import Path

import docker
import pytest

from tests.support import contents, eventually
from workbench.demos import list_demos
from workbench.errors import BadInput
from workbench.runtime.sandbox import Mount, open_sandbox
from workbench.runtime.sandbox.container import engine


@pytest.mark.services
def test_the_copy_follows_changes_on_both_sides(docker_image, tmp_path):
    copy = Mount(tmp_path, "/tree", writable=True)
    with closing(open_sandbox("docker", docker_image)) as sandbox:

        def run(line):
            return sandbox.run(line, [copy], sandbox.where(copy), seconds=600).text

        (tmp_path / "old").write_text("old")
        run("rm old; mkdir made; printf 1 > made/a; printf 2 > 'é b'; printf 3 > turns")
        assert contents(tmp_path) == {"made/a": b"1", "é b": b"2", "turns": b"3"}
        (tmp_path / "é b").unlink()
        (tmp_path / "made/a").write_text("9")
        assert run("cat made/a; ls; rm turns; mkdir turns; printf 4 > turns/in") == "9made\nturns\n"
        assert contents(tmp_path) == {"made/a": b"9", "turns/in": b"4"}


@pytest.mark.services
def test_a_link_brings_no_write_to_this_machine(docker_image, tmp_path):
    for name in ("copy", "canary"):
        (tmp_path / name).mkdir()
    copy = Mount(tmp_path / "copy", "/tree", writable=True)
    lines = (
        f"ln -s {tmp_path}/canary sub",
        "rm sub; mkdir sub; echo > sub/file",
        f"cd ..; rm -r tree; ln -s {tmp_path} tree",
    )
    with closing(open_sandbox("docker", docker_image)) as sandbox:
        for line in lines:
            assert sandbox.run(line, [copy], sandbox.where(copy), seconds=600).status == 0
    assert not any((tmp_path / "canary").iterdir()) and not (tmp_path / "copy").is_symlink()


@pytest.mark.services
@pytest.mark.parametrize("ending", ["close", "kill"])
def test_the_container_is_removed(docker_image, ending):
    script = (
        "from workbench.runtime.sandbox import open_sandbox; "
        f"opened = open_sandbox('docker', '{docker_image}'); print(flush=True)"
    )
    line = [sys.executable, "-c", f"{script}; input(); opened.close()"]
    with closing(docker.from_env().api) as api, subprocess.Popen(line, stdin=-1, stdout=-1) as workbench:
        workbench.stdout.readline()
        assert len(api.containers(all=True)) == 1
        workbench.kill() if ending == "kill" else workbench.communicate(b"\n")
        assert eventually(lambda: not api.containers(all=True))


@pytest.mark.services
@pytest.mark.parametrize("name", ["query", "guests", "prefs"])
def test_a_demo_is_repaired(docker_image, name):
    from workbench import api

    job = next(demo for demo in list_demos() if demo.name == name).job()
    done = api.repair(job.src, input=job.input, build=job.build, run=job.run, sandbox="docker", image=docker_image)
    assert done.patch, done.result["message"]


@pytest.mark.services
def test_a_missing_image_is_named(docker_image):
    with pytest.raises(BadInput, match="no image localhost/absent"):
        open_sandbox("docker", "localhost/absent")


def test_a_missing_engine_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{Path(tmp_path, 'absent')}")
    with pytest.raises(BadInput, match="DOCKER_HOST"):
        open_sandbox("docker", "any")


@pytest.mark.services
def test_output_that_comes_with_the_headers_is_not_lost(docker_image, monkeypatch):
    begin = HTTPResponse.begin

    def late(response):
        time.sleep(0.7)  # by now, a command that does not wait has printed
        begin(response)

    with closing(engine.Engine(docker_image)) as container:
        monkeypatch.setattr(HTTPResponse, "begin", late)
        command = container.start(["echo", "first"])
        with command.stdin, command.stdout:
            assert (command.stdout.read(), command.wait()) == (b"first\n", 0)


def test_a_silence_is_waited_out_only_while_the_engine_vouches_for_it(monkeypatch):
    monkeypatch.setattr(engine, "ANSWER_SECONDS", 0.01)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        stream = engine._Stream(ours)
        with pytest.raises(TimeoutError):
            stream.read()
        stream.is_worth_waiting = lambda: bool(theirs.send(b"\1\0\0\0\0\0\0\4late"))
        assert stream.read() == b"late"
