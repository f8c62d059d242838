"""Runs, judgements and topics from paths and Python values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from irbench.core.qrels import Qrels
from irbench.core.run import Run
from irbench.formats.options import ReadOptions


def _fields(path: Path, columns: dict[str, tuple[int, Any]]) -> pl.DataFrame:
    lines = pl.read_csv(path, has_header=False, separator="\x00", quote_char=None, new_columns=["text"])
    rows = lines.with_row_index("line", 1).filter(pl.col("text").str.contains(r"^\s*[^#\s]"))
    cells = pl.col("text").str.extract_all(r"\S+")
    picked = {name: cells.list.get(place).cast(kind) for name, (place, kind) in columns.items()}
    return rows.select(**picked, line=pl.col("line").cast(pl.Int64))


def _flat(nested: Mapping[Any, Mapping[Any, float]], value: str) -> pl.DataFrame:
    rows = [(str(query), str(doc), float(x)) for query, docs in nested.items() for doc, x in docs.items()]
    return pl.DataFrame(rows, schema={"query": pl.String, "doc": pl.String, value: pl.Float64}, orient="row")


def read_qrels(source: Any, options: ReadOptions | None = None) -> Qrels:
    if isinstance(source, Qrels):
        return source
    if isinstance(source, Mapping):
        return Qrels(_flat(source, "grade"))
    columns = {"query": (0, pl.String), "doc": (2, pl.String), "grade": (3, pl.Float64), "subtopic": (1, pl.String)}
    return Qrels(_fields(Path(source), columns), path=str(source))


def read_run(source: Any, options: ReadOptions | None = None, *, name: str | None = None) -> Run:
    if isinstance(source, Run):
        return source
    if isinstance(source, Mapping):
        return Run.from_frame(name or "run", _flat(source, "score"))
    path = Path(source)
    columns = {"query": (0, pl.String), "doc": (2, pl.String), "score": (4, pl.Float64), "rank": (3, pl.Float64)}
    stem = Path(path.name.removesuffix(".gz")).stem
    return Run(name or stem, lambda: [_fields(path, columns)], path=str(path))


def read_runs(sources: Any, options: ReadOptions | None = None) -> list[Run]:
    if isinstance(sources, list | tuple):
        return [run for source in sources for run in read_runs(source, options)]
    if isinstance(sources, Mapping):
        first = next(iter(sources.values()))
        if not isinstance(first, Mapping) or isinstance(next(iter(first.values())), Mapping):
            return [read_run(source, options, name=name) for name, source in sources.items()]
    if isinstance(sources, str | Path) and Path(sources).is_dir():
        return read_runs(sorted(Path(sources).iterdir()), options)
    return [read_run(sources, options)]
