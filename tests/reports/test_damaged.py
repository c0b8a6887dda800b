"""Reports as people file them: escaped, cut short, wrapped, or from a tool that words things its own way."""

import html
import json

import pytest

from workbench.reports import read_report

FRAMES = '  File "/app/run.py", line 9, in load\n    cell(row)\n  File "/app/rows.py", line 2, in cell\n    row[3]\n'
TRACEBACK = f"Traceback (most recent call last):\n{FRAMES}IndexError: list index out of range"
ASAN = "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\n    #0 0x1 in cell /app/rows.c:2\n"
GO_FRAME = "main.cell(...)\n\t/go/src/app/rows.go:2 +0x1d\n"
JAVA_FRAME = "\tat Rows.cell(Rows.java:2)\n"
EXITED = "==1== ERROR: libFuzzer: {}\n    #0 0x1 in __sanitizer_print_stack_trace /llvm/asan_stack.cpp:87\n"
INDEX = "index-out-of-bounds"
# Each fails on line 2, in `cell`.
REPORTS = {
    "in a JSON log": (INDEX, json.dumps({"level": "error", "trace": TRACEBACK, "id": 1})),
    "in a cut JSON log": ("heap-buffer-overflow", json.dumps({"stderr": ASAN})[:-2]),
    "as a repr": (INDEX, f"failed: {TRACEBACK!r}"),
    "in syslog": (INDEX, "host app[1]: " + TRACEBACK.replace("\n", "#012")),
    "as HTML": (INDEX, html.escape(TRACEBACK).replace("\n", "<br>")),
    "without its heading": (INDEX, TRACEBACK.partition("\n")[2]),
    "without its error": ("uncaught", TRACEBACK.rpartition("\n")[0]),
    "from IPython": (
        INDEX,
        "IndexError   Traceback (most recent call last)\nFile ~/rows.py:2, in cell(row)\n--> 2 row[3]\n\nIndexError: x",
    ),
    "from Atheris": (INDEX, f" === Uncaught Python exception: ===\n{TRACEBACK}\n{EXITED.format('fuzz target exited')}"),
    "Jazzer's time-out": (
        "hang",
        EXITED.format("timeout after 2 seconds")
        + "Stack traces of all JVM threads:\nThread[Finalizer,8,system]\n\tat a.B.c(B.java:1)\n"
        + f"Thread[main,5,main]\n{JAVA_FRAME}",
    ),
    "native code under Jazzer": (
        "heap-buffer-overflow",
        f"{ASAN}Stack traces of all JVM threads:\nThread[main,5,main]\n\tat Fuzz.run(Fuzz.java:9)\n",
    ),
    "a nested class": ("uncaught-full", f'Exception in thread "main" Rows$Full: no room\n{JAVA_FRAME}'),
    "a class with no package": ("uncaught-full", f'Exception in thread "main" Full\n{JAVA_FRAME}'),
    "a recovered panic": (
        "null-dereference",
        f"http: panic serving 10.0.0.1:1: assignment to entry in nil map\ngoroutine 7 [running]:\n{GO_FRAME}",
    ),
    "a panic without its goroutine": (INDEX, f"panic: runtime error: index out of range [3]\n{GO_FRAME}"),
    "a getter": ("uncaught-type-error", "TypeError: x\n    at get cell [as cell] (/app/rows.js:2:1)"),
    "a path with brackets": ("uncaught-type-error", "TypeError: x\n    at cell (/app/(shop)/[id]/rows.js:2:1)"),
    "wrapped by gdb": ("wild-access", "#0  0x01 in cell (row=0x1, \n    n=3)\n    at rows.c:2\n#1  0x02 in main ()\n"),
    "musl": ("assertion-failure", "Assertion failed: n < size(row) (rows.c: cell: 2)"),
    "macOS": ("assertion-failure", "Assertion failed: (n < 3), function cell, file rows.c, line 2."),
    "HWASan": (
        "heap-use-after-free",
        "==1==ERROR: HWAddressSanitizer: tag-mismatch on 0x1\n #0 0x1 in cell rows.c:2\nCause: use-after-free\n",
    ),
    "ThreadSanitizer": (
        "heap-use-after-free",
        "WARNING: ThreadSanitizer: heap-use-after-free (pid=1)\n  Read of size 4 at 0x1 by thread T1:\n"
        "    #0 cell /app/rows.c:2 (a.out+0x1)\n",
    ),
}


@pytest.mark.parametrize("name", REPORTS)
def test_the_kind_and_the_innermost_frame_are_read(name):
    kind, text = REPORTS[name]
    failure = read_report(text)
    frame = failure.frames[0]
    assert (failure.kind, frame.function.rpartition(".")[2], frame.line) == (kind, "cell", 2)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("$ ./tool x\nSegmentation fault (core dumped)", "wild-access"),
        ("free(): invalid pointer\nAborted (core dumped)", "bad-free"),
        ("free(): double free detected in tcache 2", "double-free"),
        ("*** stack smashing detected ***: terminated", "stack-buffer-overflow"),
        ("zsh: floating point exception  ./tool", "division-by-zero"),
    ],
)
def test_last_words_without_a_stack_are_a_hint(text, kind):
    failure = read_report(text)
    assert (failure.kind, failure.frames, failure.sanitizer) == (kind, (), "")
