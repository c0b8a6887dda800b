"""The task files of SEC-bench, PatchEval and Vul4J, and the predictions that their harnesses take.

Each row is read without its answer: the fields that hold the real fix are not among those here.
"""

import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from workbench.diffs import normalise, patched_files
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project import configured_job
from workbench.runtime.files import put, read_inside, remove
from workbench_sessions.batch.images import fetched

SCRIPT = ".workbench-task.sh"
TEST_SECONDS = 300  # a run is a whole test there
GRADLE_HOME = ".gradle-home"  # in the tree, since Gradle writes to its cache, and the user's own may hold passwords
_SETTING = re.compile(r"""(cd|export|unset|ulimit)\s.*|\w+=("[^"]*"|'[^']*'|\S*)""")


class Row(msgspec.Struct):
    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        raise NotImplementedError


class SecBench(Row):
    instance_id: str
    work_dir: str
    build_sh: str
    secb_sh: str
    sanitizer_report: str | None = None

    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        """The build is an OSS-Fuzz script, which expects the tree in $SRC and leaves its programs in $OUT."""
        image, name = f"hwiwonlee/secb.eval.x86_64.{self.instance_id}:patch", PurePosixPath(self.work_dir).name
        tree, cases = fetched(image, self.work_dir, folder), fetched(image, "/testcase", folder)
        run, case = self._repro()
        start = (
            'export TREE="$PWD" SRC="$PWD/.src" OUT="$PWD/.out" WORK="$PWD/.work"\nmkdir -p "$SRC" "$OUT" "$WORK"\n'
            f'ln -sfn /src/* "$SRC"; ln -sfn .. "$SRC"/{shlex.quote(name)}\nset -eP\n'
        )
        build = re.sub(r"(?<![\w.}])/(out|work)\b", lambda one: f"${one[1].upper()}", self.build_sh)
        build = re.sub(rf"(\$\{{?SRC\}}?|/src)/{re.escape(name)}(?![\w.-])", "$TREE", build)
        put(tree, SCRIPT, (start + build.replace(self.work_dir, "$TREE")).encode(errors="replace"))
        fields = {"build": f"bash {SCRIPT}", "run": run, "input": read_inside(cases, case)}
        return _job(tree, image, fields | {"input_name": PurePosixPath(case).name}, given, self.sanitizer_report or "")

    def _repro(self) -> tuple[str, str]:
        """repro() as a run command, with the lines that set its folder and variables. And its file in /testcase."""
        body = re.search(r"(?ms)^[ \t]*repro\s*\(\)\s*\{\n(.*?)^\}", self.secb_sh.replace("\\\n", " "))
        lines = [line.partition(" # ")[0].strip().rstrip(";") for line in (body[1] if body else "").splitlines()]
        lines = [line for line in lines if not line.startswith(("#", "echo"))]
        last = max((at for at, line in enumerate(lines) if "/testcase/" in line), default=0)
        case = re.search(r"""(["']?)/testcase/([^\s"']+)\1""", "".join(lines[last : last + 1]))
        if not case:
            raise BadInput("The task's repro() names no file in /testcase.")
        setting = [line for line in lines[:last] if _SETTING.fullmatch(line)]
        run = "; ".join([*setting, lines[last].replace(case[0], "@@")])
        root = "${TREE}" if setting else "."
        run = re.sub(rf"{re.escape(self.work_dir)}(?![\w.-])", root, run)
        run = re.sub(r"(?<![\w.}])/(out|work)\b", lambda one: f"{root}/.{one[1]}", run)
        run = re.sub(r"\$\{?(OUT|WORK)\b\}?", lambda one: f"{root}/.{one[1].lower()}", run)
        return f'TREE="$PWD"; {run}' if setting else run, case[2]


class PatchEval(Row):
    """Its task files differ in how they name the image and the tree. Its harness goes by the CVE."""

    cve_id: str
    repo: str = ""
    work_dir: str = ""
    image_url: str | None = None
    image_name: str = ""

    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        """vul-run.sh applies the task's test and runs it. Here the test is applied once, beforehand."""
        image = self.image_url or self.image_name or f"ghcr.io/anonymous2578-data/{self.cve_id.lower()}:latest"
        workspace = fetched(image, "/workspace", folder)
        name = PurePosixPath(self.work_dir or self.repo).name.removesuffix(".git")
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
        return _job(tree, image, {"run": run, "input": b"", "timeout": TEST_SECONDS}, given)


class Vul4J(Row):
    vul_id: str
    compile_cmd: str
    test_cmd: str
    cmd_options: str = ""
    compliance_level: int | str = ""

    def job(self, folder: Path, given: dict[str, Any]) -> Job:
        if not folder.is_dir():
            command = shlex.join(["vul4j", "checkout", "--id", self.vul_id, "-d", str(folder)])
            raise BadInput(f"There is no tree in {folder}.", f"Run `{command}`.")
        if given.get("sandbox") != "docker":
            self._check_jdk()
        build = self._offline(self.compile_cmd, folder)
        run = self._offline(self.test_cmd, folder)
        fields = {"build": build, "run": run, "input": b"", "timeout": TEST_SECONDS}
        return _job(_without_fix(folder), "", fields, given)

    def _check_jdk(self) -> None:
        """Old projects build only with the JDK of their time. 8 is the oldest that the agent runs on."""
        if self.compliance_level == "":
            return
        try:
            level = msgspec.convert(self.compliance_level, int, strict=False)
        except msgspec.ValidationError:
            raise BadInput(f"The compliance_level of {self.vul_id} is not a whole number.") from None
        wanted = 8 if level <= 8 else {11: 11}.get(level, 16)  # as Vul4J chooses
        if _jdk_on_path() != wanted:
            advice = "Put its bin first on PATH, and run the batch again: tasks that have a verdict are skipped."
            raise BadInput(f"{self.vul_id} needs JDK {wanted}.", advice)

    def _offline(self, command: str, folder: Path) -> str:
        line = f"{command.strip().rstrip(';')} {self.cmd_options} --offline"
        if "gradle" not in command:
            return line
        if not (cache := folder.absolute() / GRADLE_HOME).is_dir():
            filling = f"GRADLE_USER_HOME={shlex.quote(str(cache))} vul4j compile -d {shlex.quote(str(folder))}"
            raise BadInput(f"{folder} lacks Gradle's packages.", f"Run `{filling}`, and `vul4j test` likewise.")
        return f'export GRADLE_USER_HOME="$PWD/{GRADLE_HOME}"; {line}'


def _jdk_on_path() -> int | None:
    if not shutil.which("javac"):
        return None
    said = subprocess.run(["javac", "-version"], cwd="/", capture_output=True, text=True)
    found = re.search(r"javac (?:1\.)?(\d+)", said.stdout + said.stderr)
    return int(found[1]) if found else None


def _without_fix(checkout: Path) -> Path:
    """A copy of it. The checkout has the real fix twice: in VUL4J/human_patch, and as a later commit."""
    copy = checkout.parent / ".unfixed" / checkout.name
    remove(copy)
    try:
        shutil.copytree(checkout, copy, symlinks=True, ignore=shutil.ignore_patterns("VUL4J", ".git"))
    except OSError as error:
        raise BadInput(f"{checkout} cannot be copied to {copy}.", "Check the disk.", str(error)) from error
    return copy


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
