"""Time the randomisation test of all pairs of the 68 runs of CLEF eHealth 2015, beside ranx's on the same scores.

Run `python benchmarks/significance.py FOLDER [RUNS]`, where FOLDER holds data/clef-ehealth-2015; the default is
IRBENCH_TEST_DATA. RUNS takes only the first so many. Exits with 1 if the p-values disagree by more than sampling
explains, or if irbench is not 50 times as fast. ranx is timed after it has compiled.
"""

import os
import sys
import time
from pathlib import Path

from ranx.statistical_tests import compute_statistical_significance

import irbench

MEASURE = "nDCG@10"
RESAMPLES = 10_000
TARGET_RATIO = 50


def main() -> int:
    shared = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("IRBENCH_TEST_DATA")
    if not shared:
        sys.exit(__doc__)
    folder = Path(shared, "data", "clef-ehealth-2015")
    files = sorted((folder / "runs-top100").iterdir())[: int(sys.argv[2]) if len(sys.argv) > 2 else None]
    results = irbench.evaluate(folder / "qrels.eng.clef2015.qtest.graded.txt.gz", files, MEASURE)
    names, compare = list(results.runs), irbench.compare
    scores = {name: {MEASURE: column.copy()} for name, column in zip(names, results.matrix(MEASURE).T, strict=True)}
    compute_statistical_significance(names[:2], scores, "fisher", 10)

    start = time.perf_counter()
    pairs = compare(results, test="randomisation", resamples=RESAMPLES).pairs
    ours = time.perf_counter() - start
    start = time.perf_counter()
    peer = compute_statistical_significance(names, scores, "fisher", RESAMPLES)
    theirs = time.perf_counter() - start

    # Where few queries differ, ranx's comparison without a tolerance drops draws that tie with the observed mean.
    sampled = [pair for pair in pairs if pair.wins + pair.losses > 13]
    gap = max(abs(pair.p - peer[pair.a, pair.b][MEASURE]["p_value"]) for pair in sampled)
    print(f"irbench, {len(pairs):,} pairs and {RESAMPLES:,} permutations  {ours:7.2f} s")
    print(f"ranx  {theirs:7.2f} s ({theirs / ours:.0f} times as long; target: {TARGET_RATIO})")
    print(f"largest difference in {len(sampled):,} sampled p-values  {gap:.3f}")
    return int(gap > 0.04 or theirs / ours < TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
