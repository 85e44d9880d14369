#!/usr/bin/env python3
"""Prints a Markdown table of the tasks that each configuration of quod solves.

Each suite is a folder with a `tasks.tsv` that has the columns `file`, `property` (`-` for the
model's own), `expected` (verdicts, with commas between them) and perhaps `args`. A dash in the
table means that the configuration is refused for every task.
Exits 1 if a verdict is wrong or quod warns or crashes.
"""

import argparse
import csv
import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ENGINES = ["bmc", "kind", "imc", "ic3", "cegar", "gsat", "explicit"]
CONFIGURATIONS = [
    "",
    *(f"--engine {engine}" for engine in ENGINES),
    *(f"--engine ic3 --solver {solver}" for solver in ["z3", "cvc5"]),
    "--transform reverse --engine imc",
    "--transform abstract --engine kind",
    "--transform reverse,abstract --engine gsat --solver cvc5",
    "--engine rank",
    "--engine rank --solver cvc5",
]


@dataclass(frozen=True)
class Task:
    arguments: list[str]
    expected: list[str]


def read_tasks(suite: Path, sample: int | None) -> list[Task]:
    """The tasks whose files are there and whose answers are verdicts, or so many at even distances."""
    with open(suite / "tasks.tsv", newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    tasks = []
    for row in rows:
        model, claim, flags = suite / row["file"], row["property"], row.get("args", "-")
        arguments, expected = [str(model), *shlex.split(flags if flags != "-" else "")], row["expected"].split(",")
        if claim != "-":
            arguments += ["--property", str(suite / claim) if os.path.isfile(suite / claim) else claim]
        if model.is_file() and set(expected) <= {"holds", "violated", "unknown"}:
            tasks.append(Task(arguments, expected))
    count = min(sample or len(tasks), len(tasks))
    return [tasks[position * len(tasks) // count] for position in range(count)]


def check(command: list[str], expected: list[str]) -> tuple[str, str]:
    """`solved`, `unknown` or `refused`, and whatever went wrong on the way."""
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode == 2:
        return "refused", ""
    if run.returncode not in (0, 1, 3):
        return "unknown", run.stderr.strip() or f"exit status {run.returncode}"
    verdicts = [result["verdict"] for result in json.loads(run.stdout)["results"]]
    if any("unknown" not in pair and pair[0] != pair[1] for pair in zip(verdicts, expected)):
        return "unknown", "wrong verdict"
    return "unknown" if "unknown" in verdicts else "solved", run.stderr.strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--quod", default="target/release/quod", help="the binary")
    parser.add_argument("--limit", default="1", help="seconds for each task")
    parser.add_argument("--sample", type=int, help="the most tasks of each suite")
    parser.add_argument("--flags", action="append", help="a configuration to run; repeatable")
    parser.add_argument("--verbose", action="store_true", help="name the unsolved tasks")
    options = parser.parse_args()
    suites = {suite.name: read_tasks(suite, options.sample) for suite in options.suites}
    base = [options.quod, "check", "--json", "--jobs", "1", "--timeout", options.limit]

    names = " | ".join(f"{name} ({len(tasks)})" for name, tasks in suites.items())
    print(f"| Flags | {names} | Seconds |\n|---|{'--:|' * (len(suites) + 1)}")
    faults = 0
    for flags in options.flags or CONFIGURATIONS:
        started, cells = time.monotonic(), []
        for tasks in suites.values():
            outcomes = []
            for task in tasks:
                command = base + shlex.split(flags) + task.arguments
                outcome, fault = check(command, task.expected)
                if fault or (options.verbose and outcome != "solved"):
                    print(f"{shlex.join(command)}: {fault or outcome}", file=sys.stderr)
                faults += bool(fault)
                outcomes.append(outcome)
            cells.append("-" if set(outcomes) == {"refused"} else str(outcomes.count("solved")))
        label = f"`{flags}`" if flags else "none"
        print(f"| {label} | {' | '.join(cells)} | {time.monotonic() - started:.1f} |", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
