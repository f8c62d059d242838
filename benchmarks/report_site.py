"""Time `irbench report` on the 68 runs of CLEF eHealth 2015, and on generated runs of 7,000 queries.

Run `python benchmarks/report_site.py SCRATCH` with IRBENCH_TEST_DATA naming the folder that holds
data/clef-ehealth-2015. It writes 3 GB. Exits with 1 if a target is missed.
"""

import os
import sys
from pathlib import Path

import workloads
from timing import irbench

QUERIES, JUDGED = 7_000, 20
FRONT_PAGE_BYTES = 1_000_000


def meets_target(label: str, seconds: float, out: Path, *source) -> bool:
    timing = irbench("report", *source, "--out", workloads.fresh(out)).once()
    sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
    front = (out / "index.html").stat().st_size
    print(
        f"{label}: {timing.seconds:.1f} s (target {seconds} s), {timing.mebibytes:.0f} MiB; "
        f"front page {front / 1e3:.0f} kB; {len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB"
    )
    return timing.seconds < seconds and front < FRONT_PAGE_BYTES


def main(scratch: Path) -> bool:
    scratch.mkdir(parents=True, exist_ok=True)
    real = Path(os.environ["IRBENCH_TEST_DATA"]) / "data" / "clef-ehealth-2015"
    campaign = real / "qrels.eng.clef2015.qtest.graded.txt.gz", real / "runs-top100", "--name-pattern", "{team}_*"
    met = meets_target("68 runs of 66 × 100", 15, scratch / "site", *campaign)
    qrels = workloads.qrels(scratch, QUERIES, JUDGED)
    for count, depth in ((3, 1000), (68, 100)):
        runs = [workloads.run(scratch, QUERIES, seed, depth) for seed in range(count)]
        met &= meets_target(f"{count} runs of {QUERIES:,} × {depth:,}", 60, scratch / "site", qrels, *runs)
    return met


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1])))
