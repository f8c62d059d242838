"""What one stored run costs in bytes and CPU seconds, and so what a campaign of many does.

    python benchmarks/sizing.py [--runs 10000] [--folder DIR]

It imports a few generated runs of each shape into a private server. The cost of a run is the difference between
two sizes of campaign, so that start-up and the judgements count for nothing.
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil
import workloads

import irbench
from irbench.store.connection import open_database
from irbench.store.control import server_status
from irbench.store.layout import JUDGED_RUNS, RANKINGS, SCORES

# Queries, judgements for each, and how many runs are measured.
SHAPES = {"TREC": (50, 500, 40), "MS MARCO": (6980, 2, 2)}
STORED = {"rankings": RANKINGS, "judged run": JUDGED_RUNS, "scores": SCORES}


def costs(folder, qrels, runs):
    """Totals for a campaign of these runs, as {what: (amount, unit)}."""
    with tempfile.TemporaryDirectory(dir=folder) as db, open_database(db) as connection, irbench.connect(db) as store:
        server = psutil.Process(server_status(db).pid)
        campaign = store.campaign("sizing", create=True)
        campaign.add_qrels(qrels)
        found = {"run file": (sum(run.stat().st_size for run in runs), "B")}

        def timed(name, work):
            ours, theirs = time.process_time(), sum(server.cpu_times()[:2])
            result = work()
            connection.client.admin.command("fsync")
            found[f"{name}: irbench"] = (time.process_time() - ours, "s")
            found[f"{name}: mongod"] = (sum(server.cpu_times()[:2]) - theirs, "s")
            return result

        timed("import", lambda: campaign.add_runs(runs))
        for name, collection in STORED.items():
            stats = connection.database.command("collStats", collection)
            found[f"{name} on disk"] = (stats["storageSize"] - stats["freeStorageSize"], "B")
        found["whole store on disk"] = (_in_use(connection.database), "B")
        results = timed("new measure", lambda: irbench.evaluate(campaign, None, ["RBP(p=0.8)"]))
        arrays = [value for run in results.scored_runs for value in (*vars(run.judged).values(), *run.scores.values())]
        found["results in memory"] = (sum(getattr(value, "nbytes", 0) for value in arrays), "B")
        timed("judging anew", lambda: irbench.evaluate(campaign, None, ["AP"], order="rank"))
        return found


def _in_use(database):
    stats = database.command("dbStats", freeStorage=1)
    return stats["totalSize"] - stats["totalFreeStorageSize"]


def readable(amount, unit):
    steps = {"B": ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")), "s": ((3600, "h"), (60, "min"), (1, "s"))}
    size, name = next(
        ((size, name) for size, name in steps[unit] if amount >= size), (1e-3, "ms") if unit == "s" else (1, "B")
    )
    return f"{amount / size:.3g} {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10_000, help="the size of the campaign to work out")
    parser.add_argument("--folder", type=Path, help="where to keep the generated files; by default they are deleted")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for shape, (queries, judged, count) in SHAPES.items():
            qrels = workloads.qrels(folder, queries, judged)
            runs = [workloads.run(folder, queries, seed) for seed in range(count + 1)]
            if shape == next(iter(SHAPES)):
                costs(folder, qrels, runs[:1])  # Loads the libraries.
            few, many = costs(folder, qrels, runs[:1]), costs(folder, qrels, runs)
            print(f"\n{shape}: {queries:,} queries × {workloads.DEPTH:,} documents, {judged} judged for each\n")
            print(f"| cost | one run | {options.runs:,} runs |\n| --- | --: | --: |")
            for name, (amount, unit) in many.items():
                each = max(amount - few[name][0], 0) / count
                print(f"| {name} | {readable(each, unit)} | {readable(each * options.runs, unit)} |")


if __name__ == "__main__":
    main()
