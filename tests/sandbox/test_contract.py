"""Hostile commands against canaries that the tests set up. Each is bounded, so a guard that fails harms nothing."""

import secrets
import socket
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.support import PATIENCE, eventually, processes_with
from workbench.errors import BadInput, Cancelled
from workbench.runtime.sandbox import Mount, base, limits, open_sandbox

DOCKER = pytest.param("docker", marks=pytest.mark.services)
confined = pytest.mark.parametrize("choice", ["bubblewrap", DOCKER], indirect=True)
every_sandbox = pytest.mark.parametrize("choice", ["bubblewrap", DOCKER, "none"], indirect=True)


@pytest.fixture
def choice(request):
    return request.param, request.getfixturevalue("docker_image") if request.param == "docker" else ""


@pytest.fixture
def sandbox(choice):
    with closing(open_sandbox(*choice)) as opened:
        yield opened


@pytest.fixture
def run(sandbox, tmp_path):
    (tmp_path / "copy").mkdir()
    copy = Mount(tmp_path / "copy", "/tree", writable=True)
    return lambda line, *mounts, seconds=PATIENCE: sandbox.run(
        line, [copy, *mounts], sandbox.where(copy), seconds=seconds
    )


@pytest.fixture
def nap():
    """A command that ends by itself, and that no other process on the machine has in its arguments."""
    return f"sleep {PATIENCE * 3}.{secrets.randbelow(10**9)}"  # no wait for its end may outlast it


@every_sandbox
def test_a_command_gives_its_status_and_output_and_writes_its_copy(run, tmp_path):
    finished = run("echo out; echo err >&2; echo made > file; exit 7")
    assert (finished.status, finished.output) == (7, b"out\nerr\n")
    assert (tmp_path / "copy/file").read_text() == "made\n"


@confined
def test_the_home_folder_cannot_be_read(run, tmp_path, monkeypatch):
    (tmp_path / "me").mkdir()
    (tmp_path / "me/key").write_text("canary")
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    finished = run(f"cat ~/key {tmp_path}/me/key ../me/key; ln -s {tmp_path}/me link; cat link/key")
    assert b"canary" not in finished.output
    assert finished.output.count(b"No such file") == 4


@every_sandbox
def test_the_environment_is_not_inherited(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary")
    finished = run("env")
    assert b"PATH=" in finished.output
    assert b"canary" not in finished.output


@confined
def test_the_sandboxs_own_processes_do_not_hold_the_environment(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary")
    finished = run("cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline")
    assert b"PATH=" in finished.output
    assert b"canary" not in finished.output


@confined
def test_nothing_outside_the_copy_can_be_written(sandbox, run, tmp_path):
    (tmp_path / "shown").mkdir()
    canaries = [tmp_path / "canary", tmp_path / "shown/canary"]
    for canary in canaries:
        canary.write_text("whole")
    seen = sandbox.where(shown := Mount(tmp_path / "shown", "/shown")) + "/canary"
    attempts = f"ln -s {canaries[0]} link; for path in {canaries[0]} ../canary link {seen}; do echo > $path; done"
    finished = run(f"{attempts}; cat {seen}", shown)
    assert finished.output.endswith(b"whole")
    assert [canary.read_text() for canary in canaries] == ["whole", "whole"]


@confined
def test_only_the_copy_and_folders_of_limited_size_are_writable(run):
    finished = run("for path in / /usr /dev /dev/shm /tmp .; do test -w $path && echo $path; done")
    assert finished.text.split() == ["/dev/shm", "/tmp", "."]
    sizes = run("df -B1 --output=size /dev/shm /tmp").text.split()[1:]
    assert list(map(int, sizes)) == [limits.TMP_BYTES] * 2


@every_sandbox
def test_a_listener_is_reached_only_without_the_sandbox(run, choice):
    reached = choice[0] == "none"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        finished = run(f"bash -c 'echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}'")
        assert (finished.status == 0) == reached
        listener.setblocking(False)
        if reached:
            listener.accept()[0].close()
        with pytest.raises(BlockingIOError):
            listener.accept()


@every_sandbox
def test_a_command_that_ignores_signals_is_stopped_at_its_time(run, nap):
    finished = run(f"trap '' TERM INT HUP; {nap} & {nap}", seconds=0.3)
    assert (finished.status, finished.limit.startswith("it took more than")) == (None, True)
    assert eventually(lambda: not processes_with(nap))


@every_sandbox
def test_a_child_left_in_the_background_is_ended(run, nap):
    assert run(f"{nap} &").status == 0
    assert eventually(lambda: not processes_with(nap))


@confined
def test_a_daemon_is_ended(run, nap):
    assert run(f"setsid -f {nap} >/dev/null 2>&1; sleep 0.1").status == 0
    assert eventually(lambda: not processes_with(nap))


@every_sandbox
def test_too_many_processes(run, nap, monkeypatch):
    monkeypatch.setattr(limits, "PROCESSES", 20)
    assert run(f"for i in $(seq 40); do {nap} & done; wait").limit == "it started more than 20 processes"
    assert eventually(lambda: not processes_with(nap))


@every_sandbox
def test_too_much_memory(run, nap, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_BYTES", 32 << 20)
    assert run(f"(head -c 80M /dev/zero; {nap}) | tail").limit == "it used more than 32 MiB of memory"


@every_sandbox
def test_too_much_output(run, monkeypatch):
    monkeypatch.setattr(base, "OUTPUT_BYTES", 2 << 20)
    finished = run("head -c 20M /dev/zero")
    assert (finished.limit, len(finished.output)) == ("it printed more than 2 MiB", base.KEPT_OUTPUT_BYTES)


@every_sandbox
def test_too_large_a_file(run, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1 << 20)
    assert "File size limit exceeded" in run("head -c 4M /dev/zero > large; true").text
    assert (tmp_path / "copy/large").stat().st_size == 1 << 20


@every_sandbox
def test_too_much_disk_in_many_files(run, nap, monkeypatch):
    monkeypatch.setattr(limits, "DISK_BYTES", 4 << 20)
    finished = run(f"for i in $(seq 64); do head -c 1M /dev/urandom > $i; sleep 0.05; done; sync .; {nap}")
    assert finished.limit == "it wrote more than 4 MiB to disk"


@every_sandbox
def test_cancelling_ends_the_command(sandbox, run, nap):
    threading.Timer(0.2, sandbox.cancelled.set).start()
    with pytest.raises(Cancelled):
        run(nap)
    assert eventually(lambda: not processes_with(nap))


@confined
def test_a_command_stopped_as_it_starts_leaves_nothing(sandbox, choice, nap):
    for delay in range(0, 60, 1 if choice[0] == "bubblewrap" else 12):
        process = sandbox.start(nap.split(), (), "/")
        threading.Event().wait(delay / 10_000)
        sandbox.stop(process)
    assert eventually(lambda: not processes_with(nap))


@confined
def test_killing_the_workbench_ends_its_commands(choice, nap):
    script = (
        f"from workbench.runtime.sandbox import open_sandbox; open_sandbox{choice}.run(input(), (), '/', seconds=600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, text=True) as workbench:
        print(nap, file=workbench.stdin, flush=True)
        assert eventually(lambda: nap in processes_with(nap))
        workbench.kill()
    assert eventually(lambda: not processes_with(nap))


def test_without_bubblewrap_it_stops_and_names_the_way_on(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="--sandbox none"):
        open_sandbox("bubblewrap")
