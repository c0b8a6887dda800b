"""What a C or C++ build runs with: the compiler, stand-ins that add the sanitizers, and the workbench's runtime."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from workbench.errors import NotReproduced
from workbench.languages.c.compilers import cxx_of, installed_names
from workbench.runtime.builder import CORES, RUNNER, Bench, Builder
from workbench.runtime.sandbox import Mount, Sandbox
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.sandbox.installed import is_shim, is_system

NATIVE = Path(__file__).parent / "native"
BUILD_TOOLS = ("make", "cmake", "ctest", "ninja", "meson", "autoreconf", "bison", "flex", "pkg-config", "ar", "ranlib")
# So small a stack of returned frames keeps deep recursion quick, since a full one is searched at every call.
USE_AFTER_RETURN = "detect_stack_use_after_return=1:max_uar_stack_size_log=16"
_STRIPPERS = ("strip", "llvm-strip", "objcopy", "llvm-objcopy")
_CACHES = ("ccache", "sccache", "distcc")  # their folders and hosts are out of reach
_LIKE_A_COMPILER = re.compile(r"cc|clang|\+\+|icp?x")


class Tools:
    def __init__(self, bench: Bench, mount: Mount) -> None:
        self._bench = bench
        self._mount = mount
        self._seen_at = bench.sandbox.where(mount)
        self.stand_ins = f"{self._seen_at}/bin"
        self._cc = compiler_path(bench.sandbox, bench.toolchain.compiler)
        self._cxx = compiler_path(bench.sandbox, cxx_of(bench.toolchain.compiler))
        self.compilers = self._cc, self._cxx
        self._is_clang = "clang" in Path(bench.toolchain.compiler).name

    def make(self, builder: Builder) -> None:
        folder = self._mount.source
        if (folder / "runner").exists():
            return
        (folder / "bin").mkdir(parents=True, exist_ok=True)
        for source in (*NATIVE.glob("*.*"), *RUNNER.glob("*.*")):
            (folder / source.name).write_bytes(source.read_bytes())
            (folder / source.name).chmod(0o755)
        self.stand_in_for(installed_names())
        self._link((*_STRIPPERS, *_CACHES), "../harmless.sh")
        self._link_build_tools()
        self._compile(builder)

    def stand_in_for(self, compilers: Iterable[str]) -> None:
        for name in compilers:
            self._link([name], "../compiler.sh")
            if re.search(r"-g?cc$", name):  # a Makefile puts the same prefix before `strip`
                self._link([re.sub(r"g?cc$", "strip", name)], "../harmless.sh")

    @property
    def compiler_variables(self) -> dict[str, str]:
        if self._is_clang:
            return {"CC": "clang", "CXX": "clang++"}
        return {"CC": "gcc", "CXX": "g++"}

    def environment(self, extra_flags: str) -> dict[str, str]:
        sanitize = f"-fsanitize={self._bench.toolchain.sanitize}"
        # Bounds checks only report: they expose an access that jumps the red zone or stays inside its struct.
        checks = f"{sanitize} -fsanitize={'array-bounds' if self._is_clang else 'bounds'}"
        if "vptr" not in sanitize and "vptr" not in self._bench.job.report:
            checks += " -fno-sanitize=vptr"  # it needs every class's type information, which many builds do not link
        going_on = "-fsanitize-recover=undefined"  # so that old undefined behaviour does not hide the failure
        coverage = "bb,no-prune,trace-pc,trace-cmp" if self._is_clang else "trace-pc,trace-cmp"
        flags = f"-g -O0 -fno-omit-frame-pointer {sanitize}"
        path = f"{SYSTEM_PATH}:{Path(self._cc).parent}"
        return self.compiler_variables | {
            "PATH": f"{self.stand_ins}:{path}",
            "CFLAGS": flags,
            "CXXFLAGS": flags,
            "LDFLAGS": sanitize,
            "LIB_FUZZING_ENGINE": f"{self._seen_at}/fuzz_main.o",
            "ASAN_OPTIONS": f"detect_leaks=0:{USE_AFTER_RETURN}",
            "WB_CC": self._cc,
            "WB_CXX": self._cxx,
            "WB_COMPILE": f"-pipe -gdwarf-4 -O0 -w -fno-omit-frame-pointer -U_FORTIFY_SOURCE {checks} {going_on} "
            f"-fsanitize-coverage={coverage} {extra_flags}",
            "WB_LINK": f"{checks} {own_libraries(self._cc)} -Wl,--no-as-needed {self._seen_at}/libworkbench.so",
            "WB_PATH": path,
            "WB_TOOLS": self._seen_at,
            "WB_JOBS": str(CORES),
        }

    def _link_build_tools(self) -> None:
        """The engineer's own come before the system's. A script may need the home folder, so it is the last resort."""
        sandbox = self._bench.sandbox
        if sandbox.own_system:
            return
        for name in BUILD_TOOLS:
            found = sandbox.which(name)
            if not found or is_system(Path(found).resolve()):
                continue
            if not is_shim(Path(found)) or not Path("/usr/bin", name).exists():
                self._link([name], sandbox.use(name))

    def _link(self, names: Iterable[str], target: str) -> None:
        for name in names:
            path = self._mount.source / "bin" / name
            path.unlink(missing_ok=True)
            path.symlink_to(target)

    def _compile(self, builder: Builder) -> None:
        cc = shlex.quote(self._cc)
        line = (
            f"{cc} -O2 -w -fPIC -shared -fno-omit-frame-pointer runtime.c -o libworkbench.so -ldl & "
            f"{cc} -w -fPIC -c fuzz_main.c && {cc} -w opened.c -o opened && "
            f"{cc} -O1 -w runner.c -o runner.new && wait $! && mv runner.new runner"
        )
        finished = builder.run_in(line, [Mount(self._mount.source, self._mount.target, writable=True)], {})
        if finished.status != 0:
            cause = f"{self._bench.toolchain.compiler} does not work."
            raise NotReproduced(cause, "Run `workbench doctor`.", finished.text)


def compiler_path(sandbox: Sandbox, compiler: str) -> str:
    """A tree can name the compiler, so nothing else that it might name is brought into the sandbox."""
    path = sandbox.which(compiler) or compiler
    if _LIKE_A_COMPILER.search(Path(path).resolve().name):
        return sandbox.use(compiler)
    return path


def own_libraries(compiler: str) -> str:
    """Flags by which a program finds the sanitizers' libraries of a compiler that is not the system's."""
    real = Path(compiler).resolve()
    if is_system(real):
        return ""
    prefix = real.parent.parent
    return f"-Wl,-rpath,{prefix}/lib64:{prefix}/lib"
