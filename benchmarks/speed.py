"""irbench beside trec_eval, pytrec_eval, ir_measures and ranx, as whole processes.

    python benchmarks/speed.py [SCENARIO...] [--repeats N] [--folder DIR]

Stops if the scores disagree. Needs the test extra and trec_eval, about 5 GB of disk and a quiet machine.
"""

import argparse
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import timing
import workloads

LARGE, SMALL = 6980, 50
# trec_eval prints four places. ranx orders tied documents its own way.
TOLERANCE = {"trec_eval": 5.1e-5, "ranx": 1e-3}


class Bench:
    def __init__(self, folder, repeats):
        self.folder, self.repeats = folder, repeats
        self.qrels, self.run = workloads.qrels(folder, LARGE, 10), workloads.run(folder, LARGE)

    @cached_property
    def headline(self):
        jobs = [timing.irbench_eval(self.qrels, self.run), timing.python_peer("pytrec_eval", self.qrels, [self.run])]
        return timing.in_turn(jobs, self.repeats)

    @property
    def ours(self):
        return self.headline[0]

    @property
    def pytrec_eval(self):
        return self.headline[1]

    def large(self):
        row("7M lines", self.ours, "pytrec_eval", self.pytrec_eval)

    def peers(self):
        row("7M lines", self.ours, "trec_eval", timing.trec_eval(self.qrels, [self.run]).once())
        row("7M lines", self.ours, "ir_measures", timing.ir_measures(self.qrels, self.run).once())
        small = workloads.qrels(self.folder, SMALL, 500), [workloads.run(self.folder, SMALL)]
        timing.python_peer("ranx", *small).once()  # Fills ranx's cache of compiled code.
        row("7M lines", self.ours, "ranx", timing.python_peer("ranx", self.qrels, [self.run]).once())

    def spellings(self):
        for spelling in workloads.SPELLINGS:
            ours = timing.irbench_eval(self.qrels, workloads.respelled(self.run, spelling)).timed(self.repeats)
            row(f"7M lines, {spelling}", ours, "pytrec_eval, clean file", self.pytrec_eval)

    def all_trec(self):
        for command in ("eval", "trec-eval"):
            every = timing.irbench(command, "-m", "all_trec", self.qrels, self.run)
            ours, five = timing.in_turn([every, timing.irbench_eval(self.qrels, self.run)], self.repeats)
            row(f"7M lines, {command} -m all_trec", ours, "irbench, five measures", five)

    def tenfold(self):
        files = workloads.qrels(self.folder, 10 * LARGE, 10), workloads.run(self.folder, 10 * LARGE)
        ours = timing.irbench_eval(*files).timed(self.repeats)
        row("70M lines", timing.Timing(ours.seconds, ours.mebibytes, []), "irbench, 7M lines", self.ours)

    def store(self):
        db = self.folder / "db"
        where = ("--db", db, "-c", "speed")

        def without_runs():
            workloads.fresh(db)
            timing.irbench("import", *where, "--qrels", self.qrels).once()

        ours = timing.irbench("import", *where, self.run, before=without_runs).timed(self.repeats)
        row("import 7M lines", ours, "pytrec_eval scoring them", self.pytrec_eval)
        runs = [workloads.run(self.folder, LARGE, seed) for seed in range(5)]
        timing.irbench("import", *where, *runs[1:]).once()
        # Each round asks for one more measure that the store has never seen.
        rounds = [[*timing.MEASURES, f"nDCG@{11 + number}"] for number in range(self.repeats)]
        timings = [timing.irbench_eval(*where, *(run.stem for run in runs), measures=m).once() for m in rounds]
        ours = min(timings, key=lambda one: one.seconds)
        peer = timing.python_peer("pytrec_eval", self.qrels, runs).once()
        row("new measures, five stored 7M runs", ours, "pytrec_eval on the files", peer)

    def small(self):
        qrels = workloads.qrels(self.folder, SMALL, 500)
        runs = [workloads.run(self.folder, SMALL, seed) for seed in range(100)]
        jobs = [timing.irbench_eval(qrels, runs[0]), timing.ir_measures(qrels, runs[0])]
        ours, peer = timing.in_turn(jobs, 3 * self.repeats)
        row("one run of 50 × 1,000", ours, "ir_measures", peer)
        ours, peer = timing.in_turn([timing.irbench_eval(qrels, *runs), timing.trec_eval(qrels, runs)], self.repeats)
        row("100 such runs", ours, "trec_eval", peer)


def row(work, ours, peer_name, peer):
    for our_means, peer_means in zip(ours.means, peer.means, strict=bool(ours.means)):
        for name, value in peer_means.items():
            if abs(our_means[name] - value) > TOLERANCE.get(peer_name, 1e-9):
                sys.exit(f"{work}: {name} is {our_means[name]} here and {value} in {peer_name}")
    cells = [f"{one.seconds:.2f} s, {one.mebibytes:,.0f} MiB" for one in (ours, peer)]
    print(f"| {work} | {cells[0]} | {peer_name} | {cells[1]} | {peer.seconds / ours.seconds:.2f} |", flush=True)


SCENARIOS = ("large", "peers", "spellings", "all_trec", "tenfold", "store", "small")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS, help=", ".join(SCENARIOS))
    parser.add_argument("--repeats", type=int, default=7, help="the best of this many is shown")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "irbench-benchmarks")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(SCENARIOS):
        parser.error(f"unknown scenarios: {', '.join(unknown)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.folder, arguments.repeats)
    print("| work | irbench | against | its cost | times as fast |\n| --- | --- | --- | --- | ---: |")
    for scenario in arguments.scenarios:
        getattr(bench, scenario)()
