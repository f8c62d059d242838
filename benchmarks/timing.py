"""Timing whole processes, and the commands that are timed."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from peers import TREC_NAMES

BIN = Path(sys.executable).parent
MEASURES = list(TREC_NAMES)

# Linux counts a parent's memory into its child's peak, so a small process starts the command.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([time.perf_counter() - start, peak, done.stdout]))
sys.exit(done.returncode)
"""


@dataclass
class Timing:
    seconds: float
    mebibytes: float
    means: list[dict[str, float]]


@dataclass
class Job:
    """Commands to run one after another, and how to find each run's means in what they print."""

    commands: list[list]
    read: object = lambda text: []
    before: object = lambda: None

    def once(self) -> Timing:
        self.before()
        seconds, peak, means = 0, 0, []
        for command in self.commands:
            done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
            took, memory, text = json.loads(done.stdout)
            seconds, peak, means = seconds + took, max(peak, memory), means + self.read(text)
        return Timing(seconds, peak, means)

    def timed(self, repeats: int) -> Timing:
        return in_turn([self], repeats)[0]


def in_turn(jobs: list[Job], repeats: int) -> list[Timing]:
    """Each job's best time and highest peak. Taking turns spreads a shared machine's slow spells over all of them."""
    rounds = [[job.once() for job in jobs] for _ in range(repeats)]
    return [
        Timing(min(one.seconds for one in own), max(one.mebibytes for one in own), own[0].means)
        for own in zip(*rounds, strict=True)
    ]


def irbench(*arguments, **options) -> Job:
    return Job([[BIN / "irbench", *arguments]], **options)


def irbench_eval(*source, measures=MEASURES, **options) -> Job:
    named = [part for name in measures for part in ("-m", name)]
    read = lambda text: [run["mean"] for run in json.loads(text)["runs"]]  # noqa: E731
    return irbench("eval", *source, *named, "--format", "json", read=read, **options)


def python_peer(name, qrels, runs) -> Job:
    script = Path(__file__).with_name("peers.py")
    return Job([[sys.executable, script, name, qrels, run] for run in runs], lambda text: [json.loads(text)])


def trec_eval(qrels, runs) -> Job:
    def read(text):
        values = {line.split()[0]: float(line.split()[2]) for line in text.splitlines()}
        return [{ours: values[name.replace(".", "_")] for ours, name in TREC_NAMES.items()}]

    program = os.environ.get("IRBENCH_TREC_EVAL", "trec_eval")
    return Job([[program, *(f"-m{name}" for name in TREC_NAMES.values()), qrels, run] for run in runs], read)


def ir_measures(qrels, run) -> Job:
    def read(text):
        return [{name: float(value) for name, value in map(str.split, text.splitlines())}]

    return Job([[BIN / "ir_measures", qrels, run, " ".join(MEASURES), "--places", "12"]], read)
