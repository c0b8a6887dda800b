"""The task files of SEC-bench, PatchEval and Vul4J, and the predictions that their harnesses take.

Each row is read without its answer: the fields that hold the real fix are not among those here.
"""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from workbench.diffs import normalise, patched_files
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project import configured_job
from workbench.runtime.files import put, read_inside
from workbench_sessions.batch.images import fetched

SCRIPT = ".workbench-task.sh"
TEST_SECONDS = 300  # a run is a whole test there


class Row(msgspec.Struct):
    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        raise NotImplementedError


class SecBench(Row):
    instance_id: str
    work_dir: str
    build_sh: str
    secb_sh: str
    sanitizer_report: str

    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        """The build is an OSS-Fuzz script, which expects the tree in $SRC and leaves its programs in $OUT."""
        image, name = f"hwiwonlee/secb.eval.x86_64.{self.instance_id}:patch", PurePosixPath(self.work_dir).name
        tree, cases = fetched(image, self.work_dir, folder), fetched(image, "/testcase", folder)
        body = re.search(r"(?ms)^\s*repro\s*\(\)\s*\{\n(.*?)^\}", self.secb_sh.replace("\\\n", " "))
        lines = [line.strip() for line in (body[1] if body else "").splitlines() if "/testcase/" in line]
        line = next((line for line in reversed(lines) if not line.startswith(("#", "echo"))), "")
        if not (case := re.search(r"""(["']?)/testcase/([^\s"']+)\1""", line)):
            raise BadInput("The task's repro() names no file in /testcase.")
        run = line.replace(case[0], "@@").replace(self.work_dir, ".")
        run = re.sub(
            r"(?<![\w.])/(out|work)\b|\$\{?(OUT|WORK)\b\}?", lambda one: f"./.{(one[1] or one[2]).lower()}", run
        )
        start = (
            'export TREE="$PWD" SRC="$PWD/.src" OUT="$PWD/.out" WORK="$PWD/.work"\nmkdir -p "$SRC" "$OUT" "$WORK"\n'
            f'ln -sfn /src/* "$SRC"; ln -sfn .. "$SRC"/{shlex.quote(name)}\nset -eP\n'
        )
        build = re.sub(r"(?<![\w.}])/(out|work)\b", lambda one: f"${one[1].upper()}", self.build_sh)
        build = re.sub(rf"(\$\{{?SRC\}}?|/src)/{re.escape(name)}(?![\w.-])", "$TREE", build)
        put(tree, SCRIPT, (start + build.replace(self.work_dir, "$TREE")).encode(errors="replace"))
        fields = {"build": f"bash {SCRIPT}", "run": run, "input": read_inside(cases, case[2])}
        return _job(tree, image, fields | {"input_name": PurePosixPath(case[2]).name}, given, self.sanitizer_report)


class PatchEval(Row):
    repo: str
    image_url: str

    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        """vul-run.sh applies the task's test and runs it. Here the test is applied once, beforehand."""
        workspace = fetched(self.image_url, "/workspace", folder)
        name = PurePosixPath(self.repo).name.removesuffix(".git")
        tree = next((one for one in workspace.iterdir() if one.name.lower() == name.lower()), None)
        if not tree or tree.is_symlink():
            raise BadInput(f"{workspace} holds no tree named {name}.")
        if not (tree / SCRIPT).exists():
            test = read_inside(workspace, "test.patch") if (workspace / "test.patch").exists() else b""
            for file, data in patched_files(tree, normalise(tree, test)).items() if test.strip() else ():
                put(tree, file, data)
            script = re.sub(
                rb"(?m)^\s*git (apply|reset|checkout|clean)\b.*$", b":", read_inside(workspace, "vul-run.sh")
            )
            script = re.sub(rb"/workspace/%s(?![\w-])" % re.escape(tree.name.encode()), b"$TREE", script)
            put(tree, SCRIPT, b'TREE="$PWD"\n' + script)
        # The language is told from the run line, so that names the tool which the script uses.
        tool = re.search(rb"\b(pytest|python3?|go test|npm|npx|node|yarn)\b", read_inside(tree, SCRIPT))
        run = f"bash {SCRIPT} # {tool[0].decode() if tool else ''}"
        return _job(tree, self.image_url, {"run": run, "input": b"", "timeout": TEST_SECONDS}, given)


class Vul4J(Row):
    vul_id: str
    compile_cmd: str
    test_cmd: str
    cmd_options: str = ""

    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        if not folder.is_dir():
            command = shlex.join(["vul4j", "checkout", "--id", self.vul_id, "-d", str(folder)])
            raise BadInput(f"There is no tree in {folder}.", f"Run `{command}`.")
        build, run = (
            f"{line.strip().rstrip(';')} {self.cmd_options} --offline" for line in (self.compile_cmd, self.test_cmd)
        )
        return _job(folder, "", {"build": build, "run": run, "input": b"", "timeout": TEST_SECONDS}, given)


@dataclass(frozen=True)
class Benchmark:
    name: str
    key: str  # the field that names a task
    row: type[Row]
    file: str
    predictions: Callable[[Mapping[str, str]], str]  # from each task's patch, which is empty if none was accepted


def _for_sec_bench(patches: Mapping[str, str]) -> str:
    rows = {name: {"instance_id": name, "model_patch": patch} for name, patch in patches.items()}
    return json.dumps({name: row | {"model_name_or_path": "workbench"} for name, row in rows.items()}, indent=2)


def _for_patch_eval(patches: Mapping[str, str]) -> str:
    return "\n".join(json.dumps({"cve": name, "fix_patch": patch}) for name, patch in patches.items())


def _for_vul4j(patches: Mapping[str, str]) -> str:
    found = {name: [{"name": "workbench", "diff": patch}] for name, patch in patches.items() if patch}
    return json.dumps([{"vul_id": name, "candidates": own} for name, own in found.items()], indent=2)


BENCHMARKS = (
    Benchmark("SEC-bench", "instance_id", SecBench, "preds.json", _for_sec_bench),
    Benchmark("Vul4J", "vul_id", Vul4J, "patches.json", _for_vul4j),  # it has a cve_id too
    Benchmark("PatchEval", "cve_id", PatchEval, "patches.jsonl", _for_patch_eval),
)


def _job(tree: Path, image: str, fields: dict[str, Any], given: dict[str, Any], report: str = "") -> Job:
    if image and "sandbox" not in given:
        fields = fields | {"sandbox": "docker", "image": image}
    return configured_job(report, tree, **fields | given | {"src": str(tree)})
