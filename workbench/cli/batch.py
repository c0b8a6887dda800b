"""`batch`."""

import json
from argparse import Namespace
from collections import Counter

from workbench.cli.jobs import given_in
from workbench.cli.output import say
from workbench.runtime.builder import CORES
from workbench_sessions.batch import ledger, workers
from workbench_sessions.batch.manifest import Task, read_manifest

CORES_FOR_A_REPAIR = 4


def batch(arguments: Namespace) -> int:
    out = arguments.out
    tasks, benchmark = read_manifest(arguments.manifest, arguments.trees or out / ".trees", given_in(arguments))
    summaries = [ledger.SUMMARY, benchmark.file] if benchmark else [ledger.SUMMARY]
    ledger.check_room(out, summaries, [task for task in tasks if not ledger.settled(out, task.name)])
    with ledger.held(out):
        lines = _lines(tasks, arguments)
        counts = Counter(line["status"] for line in lines)
        files = {ledger.SUMMARY: json.dumps({"version": 1, "counts": counts, "crashes": lines}, indent=2)}
        if benchmark:
            files[benchmark.file] = benchmark.predictions({one.name: ledger.patch_of(out, one.name) for one in tasks})
        ledger.write_summaries(out, {name: f"{text}\n".encode() for name, text in files.items()})
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    say(f"{tally}. In {out}: {', '.join(files)}")
    return int(counts["accepted"] < len(tasks))


def _lines(tasks: list[Task], arguments: Namespace) -> list[ledger.Line]:
    """Run the tasks that have no verdict yet, and give every task's line of the summary."""
    out = arguments.out
    lines = {task.name: line for task in tasks if (line := ledger.settled(out, task.name))}
    if lines:
        say(f"{len(lines)} of {len(tasks)} are already in {out}.")
    if left := [task for task in tasks if task.name not in lines]:
        count = arguments.jobs or max(2, CORES // CORES_FOR_A_REPAIR)
        with workers.cluster(arguments.scheduler) if arguments.scheduler else workers.local(count) as pool:
            for line in ledger.run_tasks(left, out, *pool):
                lines[line["name"]] = line
                say(f"[{len(lines)}/{len(tasks)}] {line['name']}: {line['status']}. {line['message']}")
    return [lines[task.name] for task in tasks]
