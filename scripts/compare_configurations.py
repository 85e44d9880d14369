#!/usr/bin/env python3
"""Prints a Markdown table of the safety tasks that each configuration of quod solves.

Each suite is a folder with a `tasks.tsv` that has the columns `file`, `property` (`-` for the
model's own) and `expected`. Tasks whose property is a temporal formula are left out.
Exits 1 if a verdict is wrong or quod warns or crashes.
"""

import argparse
import csv
import json
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ENGINES = ["bmc", "kind", "imc", "ic3", "cegar-expl", "cegar-pred-bool", "cegar-pred-cart"]
CONFIGURATIONS = [
    "",
    *(f"--engine {engine}" for engine in ENGINES),
    *(f"--engine {engine} --solver cvc5" for engine in ["kind", "ic3", "cegar"]),
    *(
        f"--transform {transform} --engine {engine}"
        for transform in ["reverse", "abstract", "reverse,abstract"]
        for engine in ["kind", "imc", "ic3"]
    ),
]


@dataclass(frozen=True)
class Task:
    arguments: list[str]
    expected: str


def read_tasks(suite: Path) -> list[Task]:
    with open(suite / "tasks.tsv", newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    tasks = []
    for row in rows:
        model, claim = str(suite / row["file"]), suite / row["property"]
        if row["property"] == "-":
            tasks.append(Task([model], row["expected"]))
        elif claim.is_file():
            tasks.append(Task([model, "--property", str(claim)], row["expected"]))
    return tasks


def check(command: list[str]) -> tuple[str, str]:
    """The verdict, and whatever went wrong on the way."""
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1, 3):
        return "unknown", run.stderr.strip() or f"exit status {run.returncode}"
    return json.loads(run.stdout)["results"][0]["verdict"], run.stderr.strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--quod", default="target/release/quod", help="the binary")
    parser.add_argument("--limit", default="1", help="seconds for each task")
    parser.add_argument("--flags", action="append", help="a configuration to run; repeatable")
    parser.add_argument("--verbose", action="store_true", help="name the unsolved tasks")
    options = parser.parse_args()
    suites = {suite.name: read_tasks(suite) for suite in options.suites}
    base = [options.quod, "check", "--json", "--jobs", "1", "--timeout", options.limit]

    names = " | ".join(f"{name} ({len(tasks)})" for name, tasks in suites.items())
    print(f"| Flags | {names} | Seconds |\n|---|{'--:|' * (len(suites) + 1)}")
    faults = 0
    for flags in options.flags or CONFIGURATIONS:
        started, cells = time.monotonic(), []
        for tasks in suites.values():
            solved = 0
            for task in tasks:
                command = base + shlex.split(flags) + task.arguments
                verdict, fault = check(command)
                if "unknown" not in (verdict, task.expected) and verdict != task.expected:
                    fault = "wrong verdict"
                if fault or (options.verbose and verdict == "unknown"):
                    print(f"{shlex.join(command)}: {fault or verdict}", file=sys.stderr)
                faults += bool(fault)
                solved += verdict != "unknown" and not fault
            cells.append(str(solved))
        label = f"`{flags}`" if flags else "none"
        print(f"| {label} | {' | '.join(cells)} | {time.monotonic() - started:.1f} |", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
