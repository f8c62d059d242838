"""Time leave-one-team-out on the 68 runs of CLEF eHealth 2015, beside evaluating every run again for each team.

Run `python benchmarks/reusability.py FOLDER`, where FOLDER holds data/clef-ehealth-2015; the default is
IRBENCH_TEST_DATA. Exits with 1 if a score differs, or if the command takes 10 seconds or more.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import polars as pl

import irbench

MEASURES = ("nDCG@10", "AP")
PATTERN = "{team}_*"
POOL_DEPTH = 10
TARGET_SECONDS = 10


def by_command(qrels: Path, runs: Path) -> dict[tuple[str, str], float]:
    options = ["--name-pattern", PATTERN, "--pool-depth", str(POOL_DEPTH), "--format", "json"]
    command = [sys.executable, "-m", "irbench", "reusability", qrels, runs, *options, *(f"-m{m}" for m in MEASURES)]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {(run["name"], m): run["measures"][m]["score_without"] for run in result["runs"] for m in MEASURES}


def naively(qrels_path: Path, runs_path: Path) -> dict[tuple[str, str], float]:
    qrels, runs = irbench.read_qrels(qrels_path), irbench.describe_runs(runs_path, pattern=PATTERN)
    teams = {run.metadata["team"] for run in runs}
    pools = {t: set(irbench.pool([run for run in runs if run.metadata["team"] == t], POOL_DEPTH)) for t in teams}
    scores = {}
    for team, own in pools.items():
        unique = own.difference(*(pool for other, pool in pools.items() if other != team))
        kept = pl.Series([pair not in unique for pair in qrels.frame.select("query", "doc").iter_rows()])
        means = irbench.evaluate(replace(qrels, frame=qrels.frame.filter(kept)), runs, MEASURES).mean
        scores |= {(run.name, m): means[run.name][m] for run in runs if run.metadata["team"] == team for m in MEASURES}
    return scores


def main() -> int:
    shared = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("IRBENCH_TEST_DATA")
    if not shared:
        sys.exit(__doc__)
    folder = Path(shared, "data", "clef-ehealth-2015")
    scores, seconds = [], []
    for way in (by_command, naively):
        start = time.perf_counter()
        scores.append(way(folder / "qrels.eng.clef2015.qtest.graded.txt.gz", folder / "runs-top100"))
        seconds.append(time.perf_counter() - start)
    difference = max(abs(scores[0][key] - value) for key, value in scores[1].items())
    print(f"irbench reusability, whole process  {seconds[0]:6.2f} s (target: under {TARGET_SECONDS} s)")
    print(f"naive re-evaluation                 {seconds[1]:6.2f} s ({seconds[1] / seconds[0]:.1f} times as long)")
    print(f"largest difference in {len(scores[1])} scores    {difference:g}")
    return int(difference > 1e-12 or seconds[0] >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
