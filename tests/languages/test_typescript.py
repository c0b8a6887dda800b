"""Compiled scripts are worked on in their sources."""

import subprocess

from tests.engine.driving import finished
from tests.languages.test_repairs import repaired, tree_of
from workbench.code.dialects import dialect_named
from workbench.code.modules import Module
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.languages.javascript.compiled import Compiled
from workbench.reports.source_maps import map_of

TSC = "tsc src/tags.ts --target es2019 --lib es2019 --module commonjs --skipLibCheck --noEmitOnError"
FILES = {
    "src/tags.ts": """\
        interface Entry {
          name: string;
          tags?: string[];
        }

        function count(entry: Entry): number {
          if (entry.name === '') {
            return 0;
          }
          return entry.tags.length;
        }

        export function total(line: string): number {
          const [name, rest] = line.split(':');
          return count({ name, tags: rest?.split(',') });
        }
        """,
    "driver.js": """\
        function main() {
          console.log(require('./.out/tags').total(require('fs').readFileSync(process.argv[2], 'utf8')));
        }
        main();
        """,
}
REPORT = """\
TypeError: Cannot read properties of undefined (reading 'length')
    at count (/srv/tags/.out/tags.js:8:23)
    at Object.total (/srv/tags/.out/tags.js:12:12)
    at main (/srv/tags/driver.js:2:38)
"""


def test_output_that_only_the_build_makes_is_repaired_in_its_source(tmp_path):
    build = f"{TSC} --outDir .out --inlineSourceMap"
    state, output = repaired(tree_of(tmp_path, FILES), b"b", "node driver.js @@", build=build, report=REPORT)
    trigger = state.exploration.trigger
    assert (trigger.file, trigger.line) == ("src/tags.ts", 10)
    subprocess.run(build, shell=True, cwd=tmp_path, check=True)
    assert [output(text) for text in ("a:x,y", "b")] == ["2\n", "0\n"]


def test_without_a_build_the_output_is_not_patched(tmp_path):
    subprocess.run(f"{TSC} --outDir .out --sourceMap", shell=True, cwd=tree_of(tmp_path, FILES), check=True)
    job = Job(src=str(tmp_path), input=b"b", run="node driver.js @@", report=REPORT, use_skills=False)
    state = finished(job, Stage.DONE)
    assert [frame.line for frame in state.reported.own_frames] == [10, 15, 2]
    assert (state.exploration.trigger.file, state.exploration.trigger.line) == ("src/tags.ts", 10)
    assert not state.accepted


def test_coverage_does_not_move_a_frame_of_a_script_on_one_line(tmp_path):
    script = "f('é😀');if(a)b();c();".encode()
    (tmp_path / "all.js").write_bytes(script)
    # Lines 1 to 4 start at columns 1, 10, 15 and 19.
    (tmp_path / "all.js.map").write_text('{"sources": ["a.ts"], "mappings": "AAAA,SACA,KACA,IACA"}')
    compiled = Compiled(Module("all.js", script, dialect_named("javascript")), map_of(tmp_path, "all.js"))
    text = compiled.covered(lambda origin: f"at({origin.line});").decode()
    assert text == "at(1);f('é😀');if(a){at(3);b();}at(4);c();"
    columns = [text.index(call) + 2 for call in ("if(", "b(", "c(")]  # the emoji is two columns wide
    assert [compiled.origin(1, column).line for column in columns] == [2, 3, 4]
