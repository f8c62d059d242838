"""Import, profile and export a million feature records of 1 to 300 values, and report the client's peak memory.

    python benchmarks/feature_scale.py [--records N] [--shape vector|numbers] [--no-store] [--folder DIR]

Each step is a fresh ``irbench`` process. The exit status is 1 if one fails, needs more than 1 GiB or loses a record.
A million records take about 10 GB of scratch space.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing import get_context
from pathlib import Path

LIMIT_MIB = 1024
PER_QUERY = 100


def generate(path: Path, records: int, shape: str) -> None:
    """``vector`` is one vector to a record, as JSON Lines; ``numbers`` is as many named numbers, as LETOR."""
    import numpy as np

    random = np.random.default_rng(0)
    texts = np.array([f"{value:.4f}" for value in np.linspace(-1, 1, 20_001)], dtype=object)
    names = np.array([f"{number}:" for number in range(1, 301)], dtype=object)
    with path.open("w") as file:
        for number, length in enumerate(random.integers(1, 301, records)):
            places = random.integers(0, len(texts), length)
            values, query, label = texts[places], number // PER_QUERY, int(places[0] > 16_000)
            if shape == "vector":
                file.write(f'{{"query": "{query}", "doc": "d{number}", "label": {label}, "v": [{",".join(values)}]}}\n')
            else:
                file.write(f"{label} qid:{query} {' '.join(names[:length] + values)} # docid = d{number}\n")


def measured(step: str, arguments: list[object], records: int) -> bool:
    """Run a command, with its progress on standard error, and print its row."""
    command = [sys.executable, "-m", "irbench", *map(str, arguments), "--format", "json"]
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        complete = process.returncode == 0 and json.load(output).get("records", records) == records
    seconds, mebibytes = time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    verdict = "failed" if not complete else "over the limit" if mebibytes > LIMIT_MIB else "ok"
    print(
        f"| {step} | {seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {mebibytes:.0f} | {verdict} |", flush=True
    )
    return verdict == "ok"


@contextmanager
def server(folder: Path) -> Iterator[None]:
    """Started apart, the server is no child of a step, so its memory and time are not counted as the client's."""
    command = [sys.executable, "-m", "irbench", "db"]
    subprocess.run([*command, "start", "--db", folder], check=True, stdout=subprocess.DEVNULL)
    try:
        yield
    finally:
        subprocess.run([*command, "stop", "--db", folder], check=True, stdout=subprocess.DEVNULL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=("vector", "numbers"), default="vector")
    parser.add_argument("--no-store", action="store_true", help="Read the file each time instead of importing it.")
    parser.add_argument("--folder", type=Path, help="Where scratch files go.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        path = folder / ("features.jsonl" if options.shape == "vector" else "features.letor")
        # A child's peak memory starts from its parent's, so the parent stays small.
        writer = get_context("spawn").Process(target=generate, args=(path, options.records, options.shape))
        writer.start()
        writer.join()
        print(f"{options.records:,} records of 1 to 300 values ({options.shape}), {path.stat().st_size / 1e6:,.0f} MB")
        print("\n| step | seconds | CPU seconds | peak MiB | |\n| --- | ---: | ---: | ---: | --- |")
        source = [path] if options.no_store else ["-c", "scale", "--db", folder / "db"]
        export = ["features", "export", *source]
        steps = {} if options.no_store else {"import": ["import", *source, "--features", path]}
        steps |= {
            "profile": ["features", "profile", *source],
            "export to LETOR": [*export, "-o", folder / "out.letor"],
            "export to Parquet": [*export, "-o", folder / "out.parquet"],
            "export, cleaned": [
                *export,
                "--pool",
                "mean,std,min,max",
                "--scale",
                "zscore",
                "-o",
                folder / "out.parquet",
            ],
        }
        with nullcontext() if options.no_store else server(folder / "db"):
            outcomes = [measured(step, arguments, options.records) for step, arguments in steps.items()]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
