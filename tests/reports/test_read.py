"""Reports from the real compilers."""

import subprocess
from pathlib import Path

import pytest

from workbench.facts.failure import Access, Frame
from workbench.reports import read_report, read_reports
from workbench.reports.frames import read_frame

both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def line_of(fault):
    source = Path(__file__).with_name("faults.c").read_text()
    return source.count("\n", 0, source.index(f'WHEN("{fault}")')) + 1


def functions(frames):
    return [frame.function for frame in frames if frame.file.endswith("faults.c")]


@both_compilers
@pytest.mark.parametrize(
    ("fault", "kind", "innermost", "access"),
    [
        ("heap", "heap-buffer-overflow", "fault", Access(write=True, size=1, offset=7, object_size=6)),
        ("under", "heap-buffer-overflow", "fault", Access(size=1, offset=-2, object_size=6)),
        (
            "stack",
            "stack-buffer-overflow",
            "fault",
            Access(write=True, size=9, offset=8, object_size=8, object_name="local"),
        ),
        ("global", "global-buffer-overflow", "fault", Access(size=4, offset=16, object_size=16, object_name="table")),
        ("freed", "heap-use-after-free", "fault", Access(size=1, offset=1, object_size=6)),
        ("twice", "double-free", "drop", Access(offset=0, object_size=6)),
        ("bad-free", "bad-free", "drop", Access(offset=0, object_size=8, object_name="local")),
        ("null", "null-dereference", "fault", Access()),
        ("wild", "wild-access", "fault", Access()),
        ("divide", "division-by-zero", "fault", None),
        ("huge", "out-of-memory", "fault", None),
        ("recurse", "stack-overflow", "recurse", None),
        ("assert", "assertion-failure", "fault", None),
        ("leak", "memory-leak", "make", None),
    ],
)
def test_address_sanitizer(crash, compiler, fault, kind, innermost, access):
    [failure] = read_reports(crash(fault, compiler))
    assert (failure.kind, functions(failure.frames)[0], failure.access) == (kind, innermost, access)
    assert (failure.sanitizer, failure.compiler) == ("address", compiler)


@both_compilers
def test_three_stacks_are_told_apart(crash, compiler):
    failure = read_report(crash("freed", compiler))
    assert functions(failure.frames) == ["fault", "main"]
    assert functions(failure.freed_at) == ["drop", "fault", "main"]
    assert functions(failure.allocated_at) == ["make", "fault", "main"]
    assert failure.frames[0].file.endswith("/mon café/faults.c")


@both_compilers
@pytest.mark.parametrize(
    ("fault", "kind", "check"),
    [
        ("shift", "invalid-shift", "shift-exponent"),
        ("overflow", "integer-overflow", "signed-integer-overflow"),
        ("index", "index-out-of-bounds", "bounds"),
    ],
)
def test_undefined_behaviour_without_a_stack(crash, compiler, fault, kind, check):
    failure = read_report(crash(fault, compiler, "undefined"))
    assert (failure.kind, failure.sanitizer, failure.frames[0].line) == (kind, check, line_of(fault))
    assert failure.frames[0].file.endswith("/mon café/faults.c")
    assert read_report(crash(fault, compiler, check)).kind == kind


@both_compilers
def test_a_fatal_error_outranks_the_undefined_behaviour_before_it(crash, compiler):
    kinds = [failure.kind for failure in read_reports(crash("both", compiler, "address,undefined"))]
    assert kinds == ["double-free", "invalid-shift"]


@both_compilers
def test_an_assertion_alone_gives_its_own_frame(crash, compiler):
    failure = read_report(crash("assert", compiler, options=""))
    assert (failure.kind, functions(failure.frames), failure.frames[0].line) == (
        "assertion-failure",
        ["fault"],
        line_of("assert"),
    )


@both_compilers
def test_unsymbolized_frames_keep_module_and_offset(crash, compiler):
    frame = read_report(crash("heap", compiler, options="symbolize=0")).frames[0]
    named = subprocess.run(["llvm-symbolizer", "-e", frame.module, hex(frame.offset)], capture_output=True, text=True)
    assert named.stdout.startswith("fault\n")


def test_leaks_are_counted(crash):
    assert read_report(crash("leak")).leaked == 3


def test_memory_sanitizer(crash):
    failure = read_report(crash("uninitialised", "clang", "memory"))
    assert (failure.kind, failure.sanitizer, failure.compiler) == ("uninitialized-value", "memory", "clang")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("for (volatile int i = 0;; i++);", "hang"),
        ("void *volatile block = malloc(1u << 30);", "out-of-memory"),
        ("assert(size > 9);", "assertion-failure"),
    ],
)
def test_libfuzzer(tmp_path, body, kind):
    headers = "#include <assert.h>\n#include <stdlib.h>\n"
    (tmp_path / "f.c").write_text(
        f"{headers}int LLVMFuzzerTestOneInput(char *data, size_t size) {{ {body} return 0; }}"
    )
    subprocess.run(["clang", "-g", "-fsanitize=fuzzer,address", "f.c"], cwd=tmp_path, check=True)
    line = ["./a.out", "-timeout=1", "-malloc_limit_mb=64", "-runs=1"]
    failure = read_report(subprocess.run(line, cwd=tmp_path, capture_output=True, text=True).stderr)
    assert failure.kind == kind
    assert "LLVMFuzzerTestOneInput" in [frame.function for frame in failure.frames]


@both_compilers
def test_templated_and_inlined_frames(tmp_path, compiler):
    (tmp_path / "box.cpp").write_text("""
        namespace store { namespace {
        template <class T> struct Box {
            T *items;
            __attribute__((always_inline)) T operator[](long at) const { return items[at]; }
            template <class F> unsigned long visit(F call, const char *) const { return call((*this)[2]); }
        }; } }
        int main() { return store::Box<short>{new short[2]}.visit([](short x) { return x; }, ""); }
    """)
    driver = {"gcc": "g++", "clang": "clang++"}[compiler]
    subprocess.run([driver, "-g", "-fsanitize=address", "box.cpp"], cwd=tmp_path, check=True)
    failure = read_report(subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, text=True).stderr)
    found = [(frame.function.removeprefix("store::Box::"), frame.line) for frame in failure.frames[:3]]
    assert found == [("operator[]", 5), ("visit", 6), ("main", 8)]


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("in parse a.c:6", Frame(function="parse", file="a.c", line=6)),
        ("in parse.part.0 /a (copy)/b c.c:6:2", Frame(function="parse", file="/a (copy)/b c.c", line=6, column=2)),
        (r"in parse C:\My Code\a.c:6", Frame(function="parse", file=r"C:\My Code\a.c", line=6)),
        ("in parse+0x4c (tool:arm64+0x100003f4c)", Frame(function="parse", module="tool", offset=0x100003F4C)),
        (
            "in operator new[](unsigned long) (/t+0x1f) (BuildId: 0a)",
            Frame(function="operator new[]", module="/t", offset=31),
        ),
        ("in A::operator<(A const&) const my dir/a.cc:3", Frame(function="A::operator<", file="my dir/a.cc", line=3)),
        ("in A::operator bool() const /a.cc:3", Frame(function="A::operator bool", file="/a.cc", line=3)),
        ("in A::name[abi:cxx11](void (*)(int)) /a.cc:3", Frame(function="A::name", file="/a.cc", line=3)),
        (
            "in A::f() const::$_0::operator()() const /a.cc:3",
            Frame(function="A::f::$_0::operator()", file="/a.cc", line=3),
        ),
        ("in non-virtual thunk to A::~A() /a.cc:3", Frame(function="A::~A", file="/a.cc", line=3)),
        (" (<unknown module>)", Frame()),
    ],
)
def test_frames_from_other_systems(text, frame):
    assert read_frame(f"    #4 0x10f3 {text}") == (4, frame)


def test_a_bare_time_out_is_a_hang_and_prose_is_nothing():
    assert read_report("The run timed out after 20 seconds.\n").kind == "hang"
    assert read_report("It crashes when I open a file.\n#1 fan of this project\nint timeout = 3;") is None
