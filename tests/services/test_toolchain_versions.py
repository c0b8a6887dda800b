"""The oldest and the newest toolchain that the docs name. Each reproduces a failure, varies it, and probes it."""

import os
from pathlib import Path

import pytest

from tests.toolchains.trees import lay, opened, put_first_on_path
from workbench.facts.stage import Stage

PYTHON = """import sys
def pick(text):
    at = len(text)
    return "abc"[at]
print(pick(open(sys.argv[1], "rb").read()))
"""
NODE = """function pick(text) {
  const at = text.length;
  return ['a', 'b', 'c'][at].toUpperCase();
}
console.log(pick(require('fs').readFileSync(process.argv[2])));
"""
GO = """package main

import "os"

func pick(text []byte) byte {
	at := len(text)
	return "abc"[at]
}

func main() {
	text, _ := os.ReadFile(os.Args[1])
	println(pick(text))
}
"""
JAVA = """public class Main {
    static char pick(byte[] text) {
        int at = text.length;
        return "abc".toCharArray()[at];
    }

    public static void main(String[] args) throws Exception {
        System.out.println(pick(java.nio.file.Files.readAllBytes(java.nio.file.Paths.get(args[0]))));
    }
}
"""
PROGRAMS = {
    "python": ({"m.py": PYTHON}, "", "python3 m.py @@"),
    "nodejs": ({"m.js": NODE}, "", "node m.js @@"),
    "go": ({"m.go": GO, "go.mod": "module m\n\ngo 1.18\n"}, "go build -o m .", "./m @@"),
    "openjdk": ({"Main.java": JAVA}, "javac Main.java", "java -cp . Main @@"),
}
# As the Makefile installs them.
TOOLCHAINS = ["python-3.9", "python-3.14", "nodejs-18", "nodejs-26", "go-1.18", "go-1.26", "openjdk-8", "openjdk-25"]


@pytest.mark.services
@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_a_failure_is_probed(toolchain, tmp_path, monkeypatch):
    programs = Path(os.environ["WORKBENCH_SERVICES"], toolchain, "bin")
    assert programs.is_dir()
    put_first_on_path(monkeypatch, programs)
    files, build, run = PROGRAMS[toolchain.partition("-")[0]]
    with opened(lay(tmp_path, files), build=build, run=run, input=b"abc", max_runs=600) as session:
        while not session.state.finished and session.state.stage.position <= Stage.CONTRAST.position:
            session.step()
        state = session.state
    assert state.reproduction, state.problem
    assert state.exploration.trigger.function.endswith("pick")
    assert any(site.crashing and site.passing and "at" in site.expressions for site in state.contrast.sites)
