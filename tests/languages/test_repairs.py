"""Faults that the demos and effects do not show. Each patch is judged by running it, without the workbench."""

import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

from tests.engine.driving import finished, opened, run_to
from workbench.code.dialects import code_in
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.handover.cwe import cwe
from workbench.project.proposal import propose_job
from workbench.propose.managed.cycle import with_other_ways
from workbench.stages.values import subject_of

PYTHON_DRIVER = "import sys\nimport tool\nprint(tool.work(open(sys.argv[1], errors='replace', newline='').read()))\n"


def tree_of(folder, files):
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(dedent(text))
    return folder


def repaired(folder, data, run, **more):
    """The finished state, and a way to run the patched tree."""
    state = finished(Job(src=str(folder), input=data, run=run, use_skills=False, **more))
    assert state.accepted, state.note
    subprocess.run(["git", "apply"], input=state.accepted.diff, cwd=folder, check=True)

    def output(text):
        (folder / "given").write_text(text)
        line = run.replace("@@", "given")
        return subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True, timeout=60).stdout

    return state, output


def test_a_loop_that_misses_the_end_of_its_input(tmp_path):
    tool = """\
        import io

        def work(text):
            stream, words = io.StringIO(text), []
            while stream.read(1) == "<":
                word, letter = "", stream.read(1)
                while letter != ">":
                    word += letter
                    letter = stream.read(1)
                words.append(word)
            return words
        """
    tree = tree_of(tmp_path, {"tool.py": tool, "driver.py": PYTHON_DRIVER})
    state, output = repaired(tree, b"<one><two", "python3 driver.py @@", timeout=0.5)
    assert (state.failure.kind, state.exploration.trigger.function) == ("hang", "work")
    assert output("<a><><bc>") == "['a', '', 'bc']\n"
    assert output("<a><").startswith("['a'")


def test_a_pattern_in_the_output_is_the_failure(tmp_path):
    tool = """\
        def work(name):
            return '<p class="greeting">Hello, %s</p>' % name
        """
    tree = tree_of(tmp_path, {"tool.py": tool, "driver.py": PYTHON_DRIVER})
    state, output = repaired(tree, b"<script>x</script>", "python3 driver.py @@", fails_when="<script")
    assert cwe(state)[0] == "CWE-79"
    assert output("<img src=x>") == '<p class="greeting">Hello, &lt;img src=x&gt;</p>\n'


def test_a_header_with_a_line_break_in_an_es_module(tmp_path):
    files = {
        "reply.mjs": """\
            export function redirect(place) {
              if (place === '') {
                return null;
              }
              return `HTTP/1.1 302 Found\\r\\nLocation: ${place}\\r\\n`;
            }
            """,
        "driver.mjs": """\
            import { readFileSync } from 'node:fs';
            import { redirect } from './reply.mjs';
            const reply = redirect(readFileSync(process.argv[2], 'utf8')) ?? 'refused';
            if (reply.trim().split(/[\\r\\n]+/).length > 2) throw new Error('an extra header');
            console.log(reply.trim().split('\\n').pop());
            """,
    }
    state, output = repaired(tree_of(tmp_path, files), b"/home\r\nSet-Cookie: a=1", "node driver.mjs @@")
    assert (state.exploration.trigger.file, cwe(state)[0]) == ("reply.mjs", "CWE-113")
    assert [output(text) for text in ("/a b", "/a\nb: c")] == ["Location: /a b\n", "refused\n"]


def test_a_path_is_kept_inside_its_folder(tmp_path):
    tool = """\
        import os

        def work(name, root="site"):
            path = os.path.join(root, name)
            if not os.path.isfile(path):
                return None
            with open(path) as page:
                return page.read()
        """
    files = {"tool.py": tool, "driver.py": PYTHON_DRIVER, "site/a.txt": "a page", "site-old/b.txt": "private"}
    tree = tree_of(tmp_path, files | {"valid/one": "a.txt"})
    state, output = repaired(
        tree, b"../site-old/b.txt", "python3 driver.py @@", fails_when="priv", corpus=f"{tree}/valid"
    )
    assert cwe(state)[0] == "CWE-22"
    assert [output(name) for name in ("a.txt", "../site/a.txt", "../site-old/b.txt")] == ["a page\n"] * 2 + ["None\n"]


def test_a_recursion_is_limited_on_every_way_round(tmp_path):
    tool = """\
        class ParseError(Exception):
            pass

        def value(text, at):
            if text[at : at + 1] == "[":
                return array(text, at + 1)
            if text[at : at + 1] == "{":
                return table(text, at + 1)
            if text[at:] != "1":
                raise ParseError("no value")
            return 0

        def array(text, at):
            return value(text, at) + 1

        def table(text, at):
            return value(text, at) + 1

        def work(text):
            try:
                return value(text, 0)
            except ParseError:
                print("refused")
                raise SystemExit(1)
        """
    tree = tree_of(tmp_path, {"tool.py": tool, "driver.py": PYTHON_DRIVER, "valid/one": "[{1"})
    state, output = repaired(tree, b"[" * 3000, "python3 driver.py @@", corpus=f"{tree}/valid")
    assert state.accepted.shape == "depth"
    assert [output(text) for text in ("[{[1", "[" * 5000 + "1", "{" * 5000 + "1")] == ["3\n", "refused\n", "refused\n"]


def test_a_declared_size_is_limited(tmp_path):
    tool = """\
        def work(text):
            if not (text.isascii() and text.isdigit()):
                return "no size"
            try:
                return len(canvas(int(text)))
            except ValueError:
                return "refused"

        def canvas(size):
            return bytearray(size)
        """
    tree = tree_of(tmp_path, {"tool.py": tool, "driver.py": PYTHON_DRIVER})
    state, output = repaired(tree, b"900000000000000", "python3 driver.py @@")
    assert state.failure.kind == "out-of-memory"
    assert [output(text) for text in ("4096", "800000000000000")] == ["4096\n", "refused\n"]


def test_the_source_of_a_class_that_comes_from_a_jar_is_not_patched(tmp_path):
    files = {
        "lib/Cells.java": "public class Cells { public static int at(int[] row, int n) {\n return row[n]; } }\n",
        "Tool.java": """\
            public class Tool {
                public static void main(String[] words) throws Exception {
                    System.out.println(Cells.at(new int[3], System.in.read() - '0'));
                }
            }
            """,
    }
    tree = tree_of(tmp_path, files)
    subprocess.run(
        "javac -d . lib/Cells.java && jar cf cells.jar *.class && rm *.class", shell=True, cwd=tree, check=True
    )
    job = Job(src=str(tree), input=b"7", build="javac -cp cells.jar Tool.java", run="java -cp .:cells.jar Tool")
    assert finished(job, Stage.CONTRAST).exploration.trigger.file == "Tool.java"


def test_a_hang_inside_the_jdk_is_placed_at_the_call_that_leads_there(tmp_path):
    source = """\
        public class Tool {
            static int bits(int power) {
                return java.math.BigInteger.valueOf(7).pow(power).bitLength();
            }
            public static void main(String[] words) throws Exception {
                System.out.println(bits(new java.util.Scanner(System.in).nextInt()));
            }
        }
        """
    tree = tree_of(tmp_path, {"Tool.java": source})
    job = Job(src=str(tree), input=b"700000000", build="javac Tool.java", run="java Tool", timeout=1)
    with opened(job) as session:
        assert session.step().failure.headline == "hang in Tool.bits (Tool.java:3)"


def test_the_run_line_is_guessed_from_a_trace(tmp_path):
    tree = tree_of(tmp_path, {"tool.py": "def work(text):\n    return text[9]\n", "my driver.py": PYTHON_DRIVER})
    (tree / "Makefile").write_text("docs:\n")
    (tree / "crash-1").write_text("short")
    report = subprocess.run(["python3", "my driver.py", "crash-1"], cwd=tree, capture_output=True, text=True).stderr
    job = propose_job(report, tree)
    assert (job.build, job.run, job.input) == ("", "python3 './my driver.py' @@", b"short")


def test_a_missing_toolchain_is_named(tmp_path, monkeypatch):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    monkeypatch.setenv("PATH", str(tmp_path))
    state = finished(Job(src=str(tmp_path), input=b"", build="go build .", run="./tool @@"))
    assert state.problem.cause == "This failure needs go, which is not installed."


def test_the_trees_own_environment_is_used_and_cannot_be_written(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    packages = next(tmp_path.glob(".venv/lib/*/site-packages"))
    (packages / "helper.py").write_text("def spoil():\n    open(__file__, 'a')\n")
    tool = "import helper\n\ndef work(text):\n    helper.spoil()\n"
    tree = tree_of(tmp_path, {"tool.py": tool, "driver.py": PYTHON_DRIVER})
    state = finished(Job(src=str(tree), input=b"x", run="python3 driver.py @@"), Stage.EXPLORE)
    assert "Read-only file system" in state.failure.message


def test_a_file_of_gos_fuzzer_is_probed_under_go_test(tmp_path):
    files = {
        "go.mod": "module rows\ngo 1.19\n",
        "rows.go": "package rows\n\nfunc Third(row []byte) byte {\n\treturn row[2]\n}\n",
        "rows_test.go": 'package rows\nimport "testing"\n'
        "func FuzzIt(f *testing.F) { f.Fuzz(func(t *testing.T, row []byte) { Third(row) }) }\n",
        "testdata/fuzz/FuzzIt/case": 'go test fuzz v1\n[]byte("a")\n',
    }
    data, run = files["testdata/fuzz/FuzzIt/case"].encode(), "cp @@ testdata/fuzz/FuzzIt/case && ./rows.test"
    job = Job(src=str(tree_of(tmp_path, files)), input=data, build="go test -c", run=run)
    assert finished(job, Stage.PATCH).specs[0].condition == "2 < len(row)"


def test_a_bundled_copy_of_a_recursion_is_no_part_of_it(tmp_path):
    value = "function value(text, at) {\n  return text[at] === '[' ? array(text, at + 1) : 0;\n}\n"
    array = "function array(text, at) {\n  return value(text, at) + 1;\n}\n"
    files = {
        "value.mjs": f"import {{ array }} from './array.mjs';\nexport {value}",
        "array.mjs": f"import {{ value }} from './value.mjs';\nexport {array}",
        "bundle.cjs": value + array,
    }
    code = code_in("javascript", Path(tree_of(tmp_path, files)), lambda file: files[file].encode())
    cycle = [code.module(file).function_at(3) for file in ("value.mjs", "array.mjs")]
    assert with_other_ways(SimpleNamespace(tree=code), cycle) == cycle


def test_what_a_run_does_to_any_built_in_is_gone_in_the_next(tmp_path):
    driver = """\
        console.log(typeof BigInt.prototype.toJSON, Math.max(1, 2));
        BigInt.prototype.toJSON = Math.max = () => 0;
        JSON.parse(require('fs').readFileSync(process.argv[2], 'utf8'));
        """
    with opened(Job(src=str(tree_of(tmp_path, {"tool.js": driver})), input=b"x", run="node tool.js @@")) as session:
        subject = subject_of(run_to(session, Stage.EXPLORE), session.lab)
        runs = subject.program.run_all(subject.baseline.quick(b"%d" % number) for number in range(20))
    assert {(run.reply.stdout, run.reply.served) for run in runs} == {(b"undefined 2\n", True)}
