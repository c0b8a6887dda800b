"""Take over before the main module starts, and run it in a fork for each of the runner's orders."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import resource
import runpy
import signal
import struct
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType, ModuleType
from typing import NoReturn

from .notes import Notes
from .plugins import leave_plugins_alone
from .rewrite import ROOT, Rewriter

ORDERS, REPLIES, PID_AT, WANT_PROBES = 198, 199, 56, 4  # see runtime/native/shared.h
IMPORT_SECONDS = 3.0  # on top of the time-out, for a run that has yet to import everything
MEMORY_BYTES = 2 << 30  # below the sandbox's limit, so that a runaway allocation leaves a traceback
KEPT_FRAMES = 64


class Agent:
    def __init__(self) -> None:
        self._folder = Path(os.environ["WB_FOLDER"])
        self._shared = os.open(self._folder / "shared", os.O_RDWR)
        self._rewriter = Rewriter()
        self._notes = Notes(self._rewriter.expressions)
        self._rewriter.install()
        words = getattr(sys, "orig_argv", [])
        self._module = words[-len(sys.argv)].removeprefix("-m") if sys.argv[0] == "-m" and words else ""
        self._script = str(Path(sys.argv[0]).resolve()) if Path(sys.argv[0]).is_file() else ""
        self._is_input = Path(self._script).name == Path(os.environ["WB_INPUT"]).name  # a new script for each run
        self._imported: list[str] | None = None  # before the input was opened

    def start(self) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        leave_plugins_alone()
        if not (self._module or self._script):
            self._begin(cold=True)
            atexit.register(self._notes.write)
            return
        sys.path.insert(0, str(Path(self._script).parent if self._script else Path.cwd()))
        sys.setrecursionlimit(sys.getrecursionlimit() + len(list(traceback.walk_stack(None))))
        if os.environ.pop("WB_SERVE", ""):
            self._serve()
        self._run(cold=True)

    def _serve(self) -> NoReturn:
        os.write(REPLIES, b"here")
        cold, listed = True, self._folder / "modules"
        while os.read(ORDERS, 4):
            if not (child := os.fork()):
                with contextlib.suppress(OSError):
                    os.lseek(0, 0, os.SEEK_SET)
                self._run(cold)
            status = os.waitpid(child, 0)[1]
            if cold and listed.exists():
                self._preload(listed.read_text().split("\n"))
            cold = False
            os.write(REPLIES, struct.pack("i", status))
        os._exit(0)

    def _preload(self, lines: list[str]) -> None:
        """Import once what the first run did, so that no later one has to."""
        path, sys.path[:] = sys.path[:], lines[0].split(os.pathsep)
        with Path(os.devnull).open("w") as quiet, contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
            for name in lines[1:]:
                with contextlib.suppress(BaseException):
                    importlib.import_module(name)
        sys.path[:] = path
        if self._script and not self._is_input:
            self._rewriter.code(self._script)
        if inspect := sys.modules.get("inspect"):  # a test runner's tracebacks need its table of all modules' files
            inspect.getmodule(compile("", "", "exec"))
        gc.freeze()

    def _begin(self, cold: bool) -> None:
        flags, milliseconds = struct.unpack("II", os.pread(self._shared, 8, 0))
        os.pwrite(self._shared, struct.pack("i", os.getpid()), PID_AT)
        self._notes.start(bool(flags & WANT_PROBES))
        for number in (signal.SIGPROF, signal.SIGABRT):
            signal.signal(number, self._timed_out)
        seconds = max(milliseconds, 1) / 1000
        signal.setitimer(signal.ITIMER_PROF, seconds + IMPORT_SECONDS * cold)

        def opened(event: str, arguments: tuple[object, ...]) -> None:
            if event == "open" and self._imported is None and str(arguments[0]).endswith(name):
                self._imported = _complete_modules()
                signal.setitimer(signal.ITIMER_PROF, seconds + IMPORT_SECONDS / 6)

        if cold and not self._is_input:
            name = Path(os.environ["WB_INPUT"]).name
            sys.addaudithook(opened)

    def _run(self, cold: bool) -> NoReturn:
        self._begin(cold)
        main, status = ModuleType("__main__"), 0
        try:
            if self._module:
                runpy.run_module(self._module, run_name="__main__", alter_sys=True)
            else:
                main.__file__, sys.modules["__main__"] = self._script, main
                exec(self._rewriter.code(self._script), vars(main))
        except SystemExit as leaving:
            status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
            if not isinstance(leaving.code, (int, type(None))):
                print(leaving.code, file=sys.stderr)
        except BaseException as error:
            status, kind = 1, type(error)
            name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.").removeprefix("__main__.")
            _print_stack(traceback.walk_tb(error.__traceback__), f"{name}: {error}")
        getattr(sys.modules.get("threading"), "_shutdown", int)()
        atexit._run_exitfuncs()
        vars(main).clear()  # which closes the files that it left open
        self._end(status, cold)

    def _timed_out(self, _: int, frame: FrameType | None) -> None:
        _print_stack(reversed(list(traceback.walk_stack(frame))), "WorkbenchTimeout")
        self._end(1, self._imported is not None)

    def _end(self, status: int, cold: bool) -> NoReturn:
        signal.setitimer(signal.ITIMER_PROF, 0)
        self._notes.write()
        if cold:
            # A module of the tree that came after the input may have read it.
            outside = [one for one in _complete_modules() if ROOT not in str(vars(sys.modules[one]).get("__file__"))]
            names = [*(_complete_modules() if self._imported is None else self._imported), *outside]
            (self._folder / "modules").write_text("\n".join([os.pathsep.join(sys.path), *names]))
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        os._exit(status & 0xFF)


def _complete_modules() -> list[str]:
    """Never the input, which a test runner imports."""
    specs = ((name, vars(one).get("__spec__")) for name, one in list(sys.modules.items()) if type(one) is ModuleType)
    names = [name for name, spec in specs if spec and not getattr(spec, "_initializing", 0)]
    return [name for name in names if "__main__" not in name and Path(os.environ["WB_INPUT"]).stem not in name]


def _print_stack(frames: Iterable[tuple[FrameType, int]], headline: str) -> None:
    """As Python would, but without reading the sources, which takes longer than the run."""
    lines = [f'  File "{one.f_code.co_filename}", line {line}, in {one.f_code.co_name}' for one, line in frames]
    text = "\n".join(["", "Traceback (most recent call last):", *lines[-KEPT_FRAMES:], headline[:2000], ""])
    os.write(2, text.encode(errors="replace"))
