"""What `--help` says after the options. The manual leaves this reference to it."""

EXIT = """\
exit status:
  0  a patch is accepted        2  bad input                        70        a fault in the workbench
  1  no patch, or rejected      3  does not build or reproduce      130, 143  interrupted; it can be resumed"""

GUESSES = """\
An option comes first, then workbench.toml, then a guess from the report and the project's files.
  tree     the folder with most of the frames' files, near the current folder or the report
  input    a file that the report names; its echo, printf or here-document; libFuzzer's Base64 line;
           or the only crash*, poc*, repro*, testcase*, leak*, timeout* or oom* file beside it.
           With none, an input is searched for, for up to half the budget
  run      the report's command, test or snippet; else the program in the stack. Up to 12 lines are tried
  build    CMake, Meson, autotools, make or the root's sources; npm run build or tsc; go build; javac
  test     make check or test, CTest, Meson, pytest, unittest, npm test, go test, Maven or Gradle; 30 s at most
  expect   code after "expected output" or "should print"
Of a report's commands only the project's own programs, scripts and tests are started, with every word quoted."""

OUTPUT = """\
in --out:
  result.json, result.sarif   the verdict, for programs; see `workbench schema result`
  report.md, report.html      the same for people, with the story of the bug
  fix.patch                   only if it is accepted; for `git apply` or `patch -p1` in the --src folder
  regression-*                only if the test failed before the patch and passed after it
  witness-N.*                 inputs that show a rejection, a finding or a changed result
  candidate-N.diff            patches of low confidence
Only files that the workbench wrote are replaced, as .workbench-ledger lists them. Your own or an edited file
with such a name stops the run before it begins. Earlier results wait in earlier-N/ until there is a new verdict;
one that this run was given, or that has no ledger, stays there."""

PATCHES = """\
A patch is `git diff`, `git format-patch` or `diff -u` at any -p level, fenced, quoted or with CRLF. Binary files,
links and submodules are refused, and modes are left out. For a commit, --src must be a tree from before it."""

REPAIR = f"{GUESSES}\n\n{OUTPUT}\n\n{EXIT}"
VERIFY = f"{PATCHES}\n\n{REPAIR}"

EVENTS = "print JSON Lines: a `step` event with stage, note, seconds and runs, and last a `result`, as result.json"

INSPECT = """\
It reads the sanitizers of gcc and clang, libFuzzer, failed assertions, Valgrind's Memcheck, gdb's backtraces, and
the stack traces of Python, Node, Go and Java, also from their test runners, Atheris and Jazzer. Colours, log
prefixes, quoting, escapes and wrapped or missing lines do no harm. Of several reports, the first fatal one is taken.
A frame is matched to the file with the longest common end of path, by its function if the line has moved, and
through source maps."""

WATCH = """\
Start it before you edit: each save is judged against the tree as it was then. Errors are printed as file:line.
Ctrl-C ends it, with status 0 if the last save was accepted."""

SINCE = """\
It builds commits in copies, each with your one build command and your uncommitted driver: first those that last
changed the cause's lines, then by `git bisect`. One that does not build, or fails in another way, is skipped.

exit status: 0 found, 1 not for sure, 2 bad input, 3 no commit shows the failure"""

TRIAGE = """\
It takes the crashes of AFL++, libFuzzer, Atheris, Jazzer or honggfuzz, or else every file in the folder, up to
100,000. It groups them by fault and line, repairs the smallest of each, and joins the groups that one patch cures.
--json prints `groups`, each with `signatures`, `files`, `status` and `session`, and the files that are `passing`."""

TRACE = """\
Its answer is a reading of the code that no run has confirmed. It exits with 1 if no statement passes the gates.
--json prints `trigger`, `statement`, `variables`, `gates` and `chain`. --pairs writes, for each function that is
changed or on the chain, `file`, `function`, `line`, `trigger_line`, `vulnerable` and `safe`."""

BATCH = """\
Each crash gets a folder of results, and summary.json lists them. The status is 0 if every patch is accepted.
A second run skips the crashes that have a verdict; delete a folder to repeat one.

--scheduler needs the `dask` extra here and on the workers, each with --nthreads 1 and the trees at the same paths.
Workers use their own model and skills. Whoever reaches a scheduler can run code on them.

benchmarks, as JSON, JSON Lines or CSV; the fields with the real fix are never read:
  SEC-bench   pull the :patch images; writes preds.json
  PatchEval   pull the images; writes patches.jsonl
  Vul4J       check out each task as TREES/ID and compile it once, for Gradle with GRADLE_USER_HOME set to
              TREES/ID/.gradle-home; put the JDK of its compliance_level first on PATH; writes patches.json
The last two fail in a test that the workbench sees, so their results do not compare with runs that hide it."""

HOOK = """\
events, as JSON on standard input:
  PostToolUse, PostToolUseFailure   the first sanitizer report in a command's output becomes a session
  PreToolUse, with --gate           before the first edit, tells the agent the trigger and the chain
  Stop, with --gate                 judges the edits since the report, tests aside; a rejection exits with 2
An agent that stops again with no new edit is let go. If it cannot judge, it says why and blocks nothing."""
