"""Parquet files as grids, read a slice at a time."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl

from irbench.core.errors import InputError
from irbench.formats.grid import METADATA_KEY, Faults, Grid, Record, Wanted, empty, metadata_of
from irbench.formats.intake import Input
from irbench.formats.scalars import python_cells

_ID_ROWS = 500_000
_RECORD_ROWS = 20_000
_PYTHON_ROWS = 500


def parquet_grid(source: Input) -> Grid:
    with source.open() as stream:
        on_disk = source.file is not None and stream.seekable()
    data = None if on_disk else source.read()

    def scan() -> pl.LazyFrame:
        if data is None and source.file is not None:
            return pl.scan_parquet(source.file, glob=False, hive_partitioning=False, low_memory=True)
        return pl.scan_parquet(io.BytesIO(data or b""))

    with _damage(source.path):
        names = scan().collect_schema().names()
        with source.open() as stream:
            note = pl.read_parquet_metadata(stream if data is None else io.BytesIO(data)).get(METADATA_KEY)
        height = scan().select(pl.len()).collect().item()
    if not height:
        raise empty(source.path)

    def slices(places: Sequence[int], size: int) -> Iterator[tuple[int, pl.DataFrame]]:
        unpacked = 0
        for start in range(0, height, size):
            with _damage(source.path):
                frame = scan().select(pl.nth(places)).slice(start, size).collect()
            unpacked += int(frame.estimated_size())
            if unpacked > source.limits.unpacked_bytes:
                source.check_unpacked(unpacked)
            if frame.is_empty():
                raise InputError("The Parquet file has fewer rows than it claims", _REMEDY, path=source.path)
            yield start + 1, frame

    def read(wanted: Wanted, faults: Faults) -> Iterator[pl.DataFrame]:
        for first, frame in slices(list(wanted), _ID_ROWS):
            frame.columns = [str(place) for place in wanted]
            yield frame.hstack([pl.Series("line", np.arange(first, first + frame.height))])

    def records() -> Iterator[tuple[int, Record]]:
        for number, frame in slices(range(len(names)), _RECORD_ROWS):
            for part in frame.iter_slices(_PYTHON_ROWS):
                with _damage(source.path):
                    columns = [python_cells(column) for column in part.get_columns()]
                rows = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
                yield from enumerate(rows, number)
                number += part.height

    return Grid(
        path=source.path,
        format="parquet",
        width=len(names),
        read=read,
        names=names,
        has_lines=False,
        records=records,
        metadata=metadata_of(note),
    )


_REMEDY = "Copy or write it again."


@contextmanager
def _damage(path: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The Parquet file is truncated or damaged ({reason})", _REMEDY, path=path) from None
