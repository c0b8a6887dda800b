import pytest

from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.sandbox import Mount, open_sandbox


@pytest.fixture(scope="module")
def build_target(tmp_path_factory):
    """Compile sources into ./program, and describe it to the debugger."""
    sandbox = open_sandbox("bubblewrap")

    def build(sources, line, *, modules=(), stdin=False, prepare=""):
        root = tmp_path_factory.mktemp("tree")
        for name, text in sources.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)
        mounts = (Mount(root, "/src", writable=True),)
        built = sandbox.run(line, mounts, "/src", {"FLAGS": "-O0 -g -fsanitize=address"}, seconds=600)
        assert built.status == 0, built.text
        argv = () if stdin else ("/tmp/in put/crash.bin",)
        modules = tuple(f"/src/{name}" for name in modules)
        env = {"LD_LIBRARY_PATH": "/src"}
        return DebugTarget(
            sandbox, mounts, "/src", "/src/program", argv, modules, env, "/tmp/in put/crash.bin", stdin, prepare
        )

    yield build
    sandbox.close()
