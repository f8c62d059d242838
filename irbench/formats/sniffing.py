"""Telling from a text file's first lines how its cells are separated, and where its header and its data begin."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from irbench.core.errors import InputError
from irbench.core.notice import Notice
from irbench.formats.columns import folded, is_header, is_table_name
from irbench.formats.comments import HASH_ID, RowForm, likely_rows
from irbench.formats.default_headers import (
    WITHOUT_ROW_NAMES,
    are_row_numbers,
    differs_from_rows,
    is_numbered,
    is_quoted_header,
)
from irbench.formats.grid import Faults, Grid, Wanted, empty, quoted
from irbench.formats.intake import Input
from irbench.formats.options import Kind, ReadOptions
from irbench.formats.spelling import is_number, shape
from irbench.formats.splitting import Dialect, Row, allow_long_cells, split_blocks, without_header_rows
from irbench.formats.text import text_blocks

SAMPLE_LINES = 60
TITLE_LINES = 12
TREC_WIDTH = {"run": 6, "qrels": 4}
_SEPARATORS = ("\t", ";", ",", "|")
_FORCED = {"csv": (";", ","), "tsv": ("\t",), "beir": ("\t",)}
_HEADERLESS = ("trec", "msmarco", "prels")
_GROUPED_BY_COMMAS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+\.\d+")
_GROUPED_BY_POINTS = re.compile(r"-?[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+,\d+")
_POINT_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_FIELD = re.compile(r"[^ \t]+")

Line = tuple[int, str]


@dataclass(frozen=True)
class Start:
    """The header, if any, and the first rows of data."""

    names: list[str] | None
    rows: Sequence[Row]
    width: int
    first_line: int
    titles: Sequence[Row] = ()

    @property
    def form(self) -> RowForm | None:
        return None if self.names is not None else RowForm.of([cells for _, cells in self.rows], self.width)


def text_grid(source: Input, kind: Kind, options: ReadOptions) -> Grid:
    limit = "line_bytes" if kind in TREC_WIDTH else "record_bytes"
    allow_long_cells(getattr(options.limits, limit))
    lines = first_lines(source, options, limit)
    separators: Sequence[str] = _FORCED.get(options.format or "", _SEPARATORS)
    if lines and (hint := re.fullmatch(r'"?sep=([ -~\t])"?[,;]*', lines[0][1], re.I)) and hint[1] != '"':
        lines, separators = lines[1:], hint[1]
    if kind in ("table", "features"):
        lines = _with_header_uncommented(lines, kind, options)
    separator, start = _find_header(lines, separators, kind, options, source.path) or (None, None)
    if start is None:
        data = _without_comments(lines, separators, kind, options) if kind in TREC_WIDTH else lines
        if not any(text.strip(" \t,;") and not text.lstrip().startswith("# ") for _, text in data):
            if any("#" in text for _, text in lines):
                raise InputError("The file is empty but for comments", "Give at least one row.", path=source.path)
            raise empty(source.path)
        separator, start = _unheaded(data, separators, kind, options, source.path)
    start = _with_row_names(start, lines, separator, options, source.path)
    if start.width > options.limits.columns:
        raise options.limits.exceeded("columns", "The line has more fields than", source.path, start.first_line)
    longest, first = getattr(options.limits, limit), _first_to_read(lines, separator, start)
    dialect = Dialect(source.path, separator, start.width, first, longest, start.form, kind not in TREC_WIDTH)

    def read(wanted: Wanted, faults: Faults) -> Iterator[pl.DataFrame]:
        frames = split_blocks(text_blocks(source, options, limit=limit), dialect, wanted, faults)
        return (without_header_rows(frame, start.names) for frame in frames)

    return Grid(
        path=source.path,
        format="text" if separator in (None, " ") else "tsv" if separator == "\t" else "csv",
        width=start.width,
        read=read,
        names=start.names,
        sample=[cells for _, cells in start.rows if len(cells) == start.width],
        first_line=start.first_line,
        separator=separator,
        decimal=decimal_mark(start, separator),
        notices=title_notices(start, source.path),
    )


def header_among(rows: Sequence[Row], kind: Kind, options: ReadOptions) -> Start | None:
    """The first row that names the columns which this kind of file needs."""
    for place, (line, cells) in enumerate(rows[:TITLE_LINES]):
        if not is_header(cells, kind, options) or cells[0].startswith("# "):
            continue
        below = [_filled_width(row) for _, row in rows[place + 1 :]]
        is_prose = len(below) > 0 and _filled_width(cells) > max(len(row) for _, row in rows[place + 1 :])
        is_caption = kind not in TREC_WIDTH and len(below) > 0 and _filled_width(cells) < min(below) - 1
        named = cells[:-1] if cells[-1] == "0" else cells  # pandas heads a series that has no name with 0.
        is_data = kind in TREC_WIDTH and len(cells) <= 6 and any(map(is_number, named))
        if not (is_prose or is_caption or is_data):
            return _headed(rows, place, line)
    return None


def refuse_rows_above(rows: Sequence[Row], start: Start, kind: Kind, path: str) -> None:
    """What stands above a header is skipped, but sorting or joining files puts data there."""
    if start.names is None or start.width < 3 or kind not in (*TREC_WIDTH, "features"):
        return
    for line, cells in rows[: len(rows) - len(start.rows) - 1]:
        if _filled_width(cells) != start.width or cells[0].startswith("#") or not any(map(is_number, cells[1:])):
            continue
        if not start.rows or any(_pattern(cells) == _pattern(row) for _, row in start.rows):
            message = f"The line looks like data, but stands above the header: {quoted(' '.join(cells))}"
            raise InputError(message, "Move the header to the top, or begin a title with #.", path=path, line=line)


def _pattern(cells: Sequence[str]) -> tuple[str, list[bool]]:
    return shape(cells[0]), [is_number(cell) for cell in cells]


def start_of(rows: Sequence[Row], kind: Kind, options: ReadOptions, path: str) -> Start:
    """Where the data begins, when no row has names that we know."""
    if not rows:
        raise empty(path)
    if len(rows) > 1 and _has_plain_header(rows, kind, options, path):
        if not rows[0][1][0] or (kind not in TREC_WIDTH and not options.column_order):
            return _headed(rows, 0, rows[0][0])
        width = len(options.column_order) or _commonest(_filled_width(cells) for _, cells in rows[1:])
        return Start(None, rows[1:], width, rows[1][0], rows[:1])
    if kind not in TREC_WIDTH and not options.column_order:
        filled = _commonest(sum(map(bool, cells)) for _, cells in rows)
        width = _commonest(len(cells) for _, cells in rows)
        for place, (line, cells) in enumerate(rows):
            is_remark = cells[0].startswith("#") and len(cells) != width
            # pandas and R leave the columns of the index unnamed.
            unnamed = next((at for at, cell in enumerate(cells) if cell), 0)
            if place == 0 and len(rows) > 1 and len(cells) == width - 1 and _has_row_names(_headed(rows, 0, line)):
                return _headed(rows, 0, line)
            if sum(map(bool, cells)) + unnamed >= filled and not is_remark:
                return _headed(rows, place, line)
        return _headed(rows, 0, rows[0][0])
    width = len(options.column_order) or _commonest((_filled_width(row) for _, row in rows), TREC_WIDTH.get(kind))
    rows = [(line, cells[: max(width, _filled_width(cells))]) for line, cells in rows]
    place = 0
    while place < min(TITLE_LINES, len(rows) - 1) and _is_title(rows[place][1], rows[place + 1 :], width):
        place += 1
    if place and not any(len(cells) == width and any(map(is_number, cells)) for _, cells in rows[place:]):
        place = 0
    if place and _filled_width(rows[place - 1][1]) == width != TREC_WIDTH.get(kind) and not options.column_order:
        # A header whose names we do not know: the user must say which is which.
        return _headed(rows, place - 1, rows[place - 1][0])
    return Start(None, rows[place:], width, rows[place][0], rows[:place])


def _has_plain_header(rows: Sequence[Row], kind: Kind, options: ReadOptions, path: str) -> bool:
    """Whether the first row only numbers the columns, or repeats the user's list of them."""
    (line, cells), below = rows[0], [cells for _, cells in rows[1:]]
    is_listed = kind not in TREC_WIDTH and len(cells) == len(options.column_order) > 1
    if is_listed and folded(cells[0]) == folded(options.column_order[0]) != "" and not any(map(is_number, cells)):
        return True
    if len(cells) < 2 or not is_numbered(cells) or len(below[0]) not in (len(cells), len(cells) + 1):
        return False
    if len(below[0]) > len(cells) or differs_from_rows(cells, below):
        return True
    is_data = options.format in _HEADERLESS if kind in TREC_WIDTH else len(cells) < 3 or not options.column_order
    if is_data:
        return False
    queries = [row[0] for row in below]
    if ("0" not in queries and len(set(queries)) < len(queries)) or {row[1] for row in below if row[3:]} == {"0"}:
        return True
    message = f"The line could be data, or the header that pandas gives unnamed columns: {quoted(' '.join(cells))}"
    remedy = "If it is a header, remove it or name the columns there. If it is data, put a header above it."
    raise InputError(message, remedy, path=path, line=line)


def _with_header_uncommented(lines: list[Line], kind: Kind, options: ReadOptions) -> list[Line]:
    """numpy writes a header as the last comment above the data."""
    place = next((place for place, (_, text) in enumerate(lines) if _is_content(text)), 0) - 1
    if place < 0 or not lines[place][1].startswith("# "):
        return lines
    number, text = lines[place]
    names, first = text[2:].split(), lines[place + 1][1].split()
    is_known = is_header(names, kind, options) if kind == "features" else any(map(is_table_name, names))
    if is_known and len(names) == len(first) > 1 and any(map(is_number, first)) and not options.column_order:
        return [(number, text[2:]), *lines[place + 1 :]]
    return lines


def _has_row_names(start: Start) -> bool:
    """Whether the rows begin with a number for which the header has no name."""
    is_wider = {len(cells) for _, cells in start.rows} == {start.width + 1} and any(row[-1] for _, row in start.rows)
    return start.names is not None and is_wider and are_row_numbers(cells[0] for _, cells in start.rows)


def _with_row_names(
    start: Start, lines: Sequence[Line], separator: str | None, options: ReadOptions, path: str
) -> Start:
    """R's quotes show which column has no name. Without them it could as well be the last."""
    if not _has_row_names(start):
        return start
    texts = dict(lines)
    is_by_r = is_quoted_header(texts.get(start.first_line - 1, "")) and texts[start.rows[0][0]].startswith('"')
    if is_by_r or len(options.column_order) == start.width + 1:
        return replace(start, names=["", *(start.names or ())], width=start.width + 1)
    if len(start.rows) == 1:
        return start
    message = f"The lines have {start.width + 1} fields where the header has {start.width}, as if rows were numbered"
    quotes = f" If a cell holds {separator!r}, put quotes around it." if separator in (",", ";") else ""
    remedy = f"{WITHOUT_ROW_NAMES}, or add the name that the header lacks.{quotes}"
    raise InputError(message, remedy, path=path, line=start.rows[0][0])


def decimal_mark(start: Start, separator: str | None) -> str | None:
    """Told by a number with both marks, or by commas between semicolons where no number has a decimal point."""
    cells = [cell for _, row in start.rows for cell in row[:1000] if "," in cell]
    if not cells:
        return None
    if any(map(_GROUPED_BY_COMMAS.fullmatch, cells)):
        return "point"
    if not any(_GROUPED_BY_POINTS.fullmatch(cell) or (separator == ";" and is_number(cell)) for cell in cells):
        return None
    pointed = (cell for _, row in start.rows for cell in row[1:1000] if "." in cell and is_number(cell))
    return "comma" if all(map(_POINT_THOUSANDS.fullmatch, pointed)) else None


def title_notices(start: Start, path: str) -> tuple[Notice, ...]:
    if not start.titles:
        return ()
    line, cells = start.titles[0]
    more = f" and {len(start.titles) - 1} more" if len(start.titles) > 1 else ""
    message = f"{path}: line {line}{more} skipped as a title: {quoted(' '.join(cells).strip())}"
    return (Notice("skipped-title", message, "note"),)


def _unheaded(
    lines: Sequence[Line], separators: Sequence[str], kind: Kind, options: ReadOptions, path: str
) -> tuple[str | None, Start]:
    separator = _separator(lines, separators, kind, options)
    start = start_of(list(_rows(lines, separator)), kind, options, path)
    if separator == "\t" and start.names is None and kind in TREC_WIDTH and not _all_quoted(lines, start):
        return None, start
    if separator is None and _all_quoted(lines, start):
        return " ", start_of(list(_rows(lines, " ")), kind, options, path)
    return separator, start


def _without_comments(lines: Sequence[Line], separators: Sequence[str], kind: Kind, options: ReadOptions) -> list[Line]:
    """The lines that hold data or a title. Those that surely do show what a row with a ``#`` id would look like."""
    plain = [line for line in lines if _is_content(line[1])]
    marked = [line for line in lines if re.match(HASH_ID, line[1].lstrip())]
    if not marked:
        return plain
    likely = likely_rows([text for _, text in marked])
    sure = sorted(plain + [line for line in marked if line[1] in likely]) or marked
    separator = _separator(sure, separators, kind, options)
    split = None if separator == "\t" and not all("\t" in text for _, text in sure) else separator
    rows = [cells for _, cells in _rows(sure, split)]
    form = RowForm.of(rows, len(options.column_order) or _commonest(map(len, rows), TREC_WIDTH[kind]))
    if not plain and not form.numeric and not options.column_order:
        return []
    kept = [line for line in marked for _, cells in _rows([line], split) if form.reading(cells) == "row"]
    return sorted(plain + kept)


def _first_to_read(lines: Sequence[Line], separator: str | None, start: Start) -> int:
    """Rows that were commented out above the data are read too, to be counted."""
    if (form := start.form) is None:
        return start.first_line
    after = start.titles[-1][0] if start.titles else 0
    above = _rows([line for line in lines if after < line[0] < start.first_line], separator)
    return next((line for line, cells in above if form.reading(cells) == "commented-row"), start.first_line)


def _headed(rows: Sequence[Row], place: int, line: int) -> Start:
    cells = rows[place][1]
    names = [" ".join(name.split()) for name in cells[: _filled_width(cells)]]
    return Start(names, rows[place + 1 :], len(names), line + 1 + sum(name.count("\n") for name in cells))


def first_lines(source: Input, options: ReadOptions, limit: str) -> list[Line]:
    blocks = text_blocks(source, options, limit=limit, size=2**13)
    lines = (line for block in blocks if not block.data.isspace() for line in block.numbered() if line[1].strip())
    found: list[Line] = []
    content = hash_ids = size = 0
    try:
        for line in lines:
            is_content = _is_content(line[1])
            has_hash_id = not is_content and re.match(HASH_ID, line[1].lstrip()) is not None
            if is_content or (hash_ids if has_hash_id else len(found)) < SAMPLE_LINES:
                found.append(line)
            content, hash_ids, size = content + is_content, hash_ids + has_hash_id, size + len(line[1])
            if content >= SAMPLE_LINES or (content + hash_ids >= TITLE_LINES and size > 2**20):
                break
    except InputError:
        if content < TITLE_LINES:
            raise  # Otherwise reading comes upon it in its turn.
    return found


def _is_content(text: str) -> bool:
    return not text.lstrip(" \t").startswith("#") and bool(text.strip(" \t,;"))


def _rows(lines: Sequence[Line], separator: str | None) -> Iterator[Row]:
    if separator is None:
        yield from ((number, _FIELD.findall(text)) for number, text in lines)
        return
    if separator == "\t" and len({text.count("\t") for _, text in lines}) == 1:
        # As in reading: with all the tabs in place, no quote reaches past its cell.
        split = ((number, [cell.strip() for cell in text.split("\t")]) for number, text in lines)
        yield from ((number, [re.sub(r'^"(.*)"$', r"\1", cell) for cell in cells]) for number, cells in split)
        return
    texts = (text + "\n" for _, text in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    try:
        while (place := reader.line_num) < len(lines):
            if any(cells := [cell.strip() for cell in next(reader)]):
                yield lines[place][0], cells
    except csv.Error:
        return


def _find_header(
    lines: Sequence[Line], separators: Sequence[str], kind: Kind, options: ReadOptions, path: str
) -> tuple[str | None, Start] | None:
    if options.format in _HEADERLESS:
        return None
    head = lines[: 2 * TITLE_LINES]
    text = "".join(text for _, text in head)
    candidates: list[str | None] = [separator for separator in separators if separator in text]
    if separators == _SEPARATORS and (kind != "topics" or (head and is_quoted_header(head[0][1]))):
        candidates.append(None)
    for separator in candidates:
        content = [line for line in head if separator or _is_content(line[1])]
        if not any(is_header(cells, kind, options) for _, cells in islice(_rows(content, separator), TITLE_LINES)):
            continue
        if separator is None and ('" "' in text or is_quoted_header(content[0][1])):
            separator = " "
        rows = list(_rows([line for line in lines if separator or _is_content(line[1])], separator))
        start = header_among(rows, kind, options)
        # Words in a title can pass for names, but then the rows below do not match them.
        fits = start and (not start.rows or _commonest(len(row) for _, row in start.rows) == start.width)
        if start and (separator or fits or (len(start.rows) > 2 and _has_row_names(start))):
            refuse_rows_above(rows, start, kind, path)
            return separator, start
    return None


def _separator(lines: Sequence[Line], separators: Sequence[str], kind: Kind, options: ReadOptions) -> str | None:
    text = "".join(text for _, text in lines)
    expected = len(options.column_order) or TREC_WIDTH.get(kind)
    widths = {
        separator: _commonest((len(cells) for _, cells in _rows(lines, separator)), expected)
        for separator in separators
        if separator in text
    }
    widths = {separator: width for separator, width in widths.items() if width > 1}
    if separators != _SEPARATORS:
        return next(iter(widths), separators[-1])
    if expected is None and not widths and _is_spaced(lines):
        return " " if '"' in text else None
    if expected is None:
        rows = {separator: [len(cells) for _, cells in _rows(lines, separator)] for separator in widths}
        share = {mark: rows[mark].count(width) / len(rows[mark]) for mark, width in widths.items()}
        # A mark in a cell of every row fits all lines but the header, so the first lines settle a near tie.
        near = [mark for mark in widths if share[mark] >= max(share.values()) - 0.1]
        return max(near, key=lambda mark: rows[mark][:TITLE_LINES].count(widths[mark]), default=",")
    if not widths:
        return "," if expected == 1 else None
    if widths.get("\t") == expected:
        return "\t"
    fields = [cells for _, cells in _rows(lines, None)]
    width = _commonest(map(len, fields), expected)
    seconds = [cells[1] for cells in fields if len(cells) == width > 1]
    if width == expected and seconds and re.fullmatch(r"Q0|[0-9.]+", seconds[-1], re.I):
        return None
    if width > 2 and "\t" not in widths and all(is_number(cells[-1]) for cells in fields if len(cells) == width):
        # Marks within the ids leave no number in a cell of its own.
        widths = {
            mark: count
            for mark, count in widths.items()
            if any(is_number(cell) for _, cells in _rows(lines, mark) for cell in (cells[0], cells[-1]))
        }
    fitting = (mark for mark, count in widths.items() if mark == "\t" or count > 2 or width == 1 or count == expected)
    return None if options.format == "trec" and "\t" not in widths else next(fitting, None)


def _is_spaced(lines: Sequence[Line]) -> bool:
    """Whether spaces part columns, rather than the words of one label on each line."""
    content = [line for line in lines if _is_content(line[1])]
    rows = [cells for _, cells in _rows(content, " " if any('"' in text for _, text in content) else None)]
    if len(rows) < 2 or len({len(cells) for cells in rows[1:]}) > 1 or len(rows[1]) < 2:
        return False
    firsts, seconds = ({cells[place] for cells in rows[1:]} for place in (0, 1))
    has_ids = len(firsts) == len(rows) - 1 > 3 and (len(seconds) < len(firsts) or all(map(is_number, seconds)))
    has_names = sum(map(is_table_name, rows[0])) > 1 or (len(rows[0]) > 1 and is_numbered(rows[0]))
    is_numeric = all(is_number(cell) for cells in rows[1:] for cell in cells)
    return has_ids or has_names or is_numeric or content[1][1].startswith('"')


def _all_quoted(lines: Sequence[Line], start: Start) -> bool:
    """Whether the writer put quotes around text, as R and spreadsheets do, so that they are no part of the ids."""
    data = [text for number, text in lines if number >= start.first_line]
    return all(re.search(r'(?:^|[ \t])"[^"]+"(?:[ \t]|$)', text) for text in data) and bool(data)


def _is_title(cells: Sequence[str], below: Sequence[Row], width: int) -> bool:
    """A damaged first row must not pass for a title, so a title shares nothing with the data."""
    data = [row for _, row in below if len(row) == width]
    data = data[len(data) // 2 :] if len(data) > 2 * TITLE_LINES else data
    numeric = [place for place in range(width) if 2 * sum(is_number(row[place]) for row in data) > len(data)]
    words = " ".join(cells).split()
    if "Q0" in words and any(map(is_number, words)):
        return False
    if not numeric or any(cell == row[place] for row in data for place, cell in enumerate(cells[: min(width, 2)])):
        return False
    if cells[0].isdigit() and 0 in numeric and all(is_number(cell) or cell == "Q0" for cell in cells[1:2]):
        return False
    has_constant = width > 3 and len(data) > 1 and {row[1] for row in data} <= {"0", "Q0"}
    if len(cells) != width:
        if has_constant and len(words) > 1 and "".join(words[1:]).isalpha():
            return True
        return not (len(cells) > 1 and shape(cells[0]) == shape(data[-1][0]) and re.search(r"\d", cells[0]))
    unfit = [place for place in numeric if not is_number(cells[place])]
    # A title may end in a year, but has a word where TREC's second column has a constant.
    has_word = has_constant and cells[1].isalpha()
    return has_word or (unfit == numeric and shape(cells[0]) != shape(data[-1][0]))


def _filled_width(cells: Sequence[str]) -> int:
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1]), 0)


def _commonest(widths: Iterable[int], preferred: int | None = None) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width == preferred, width), default=0)
