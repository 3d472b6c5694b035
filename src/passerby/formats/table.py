"""Tables of text as people and spreadsheets save them."""

import csv
import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from passerby.core.errors import InputError

MAX_BYTES = 200_000_000

_SEPARATORS = "\t", ";", "|", ",", " "
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "gb18030"]
_MOST_TITLE_LINES = 100
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?\.?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}

Line = tuple[int, str]  # its number in the file, from 1
IsHeader = Callable[[list[str]], bool]


class Table(NamedTuple):
    path: Path
    header: list[str] | None
    lines: list[int]  # each row's number in the file
    rows: list[list[str]]  # all as wide

    def texts(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def numbers(self, column: int, parse: Callable[[str], float] = float) -> np.ndarray:
        """NaN where a cell is empty."""
        cells = self.texts(column)
        marks = [next((i for i, cell in enumerate(cells) if m in cell), None) for m in ",."]
        if marks[0] is not None and marks[1] is not None:
            raise self.error(marks[0], f"{cells[marks[0]]!r} is in a column of decimal points")
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
                values[row] = np.nan if is_missing(cell) else parse(plain)
            except (ValueError, OverflowError) as error:
                raise self.error(row, f"{cell[:40]!r} is not a number") from error
        return values

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}; mend or delete that line")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def read_lines(path: Path) -> list[Line]:
    """Those that hold more than separators."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is cut short or not gzipped ({error}); copy it again") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB; cut it into shorter recordings")
    if (text := from_bytes(content, cp_isolation=_ENCODINGS).best()) is None:
        raise InputError(f"{path} is not text; save it as CSV")
    lines = enumerate(str(text).lstrip("\ufeff\x00").splitlines(), 1)
    return [(number, line) for number, line in lines if line.strip('\t;|, "\xa0\x1a')]


def read_table(path: Path, is_header: IsHeader, is_named: IsHeader) -> Table:
    """It starts at a header, or else at the first line of numbers, where a line above that
    `is_named` is taken for a faulty header. What comes before is a title."""
    lines = read_lines(path)
    separator, width = _shape(lines)
    top = lines[:_MOST_TITLE_LINES]
    headers = [_header_in(line, separator, width, is_header) for _, line in top]
    for place, (header, following) in enumerate(pairwise([*headers, None])):
        if header and not following:
            below = [
                each for each in lines[place + 1 :] if each[1].strip() != top[place][1].strip()
            ]
            return _table(path, header, len(header), below, separator)
    for place, (_, line) in enumerate(top):
        if len(cells := _trimmed(_cells(line, separator))) == width and _is_data(cells):
            above = _header_in(top[place - 1][1], separator, width, is_named) if place else None
            is_numbering = cells == [str(column) for column in range(width)]  # pandas writes it
            return _table(path, above, width, lines[place + is_numbering :], separator)
    return Table(path, _cells(lines[0][1], separator) if lines else None, [], [])


def _shape(lines: list[Line]) -> tuple[str, int]:
    """The separator that finds the most numbers in the later rows, and their usual width."""
    sample = lines[len(lines) // 2 :][:20]

    def numbers_found(separator: str) -> int:
        cells = [cell for _, row in _rows(sample, separator) for cell in row]
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)

    separator = max(_SEPARATORS, key=numbers_found)
    widths = [len(_trimmed(row)) for _, row in _rows(sample, separator)]
    return separator, mode(widths or [0])


def _header_in(line: str, separator: str, width: int, fits: IsHeader) -> list[str] | None:
    """People type a header with another separator than their program writes."""
    for own in (separator, ",", " "):
        cells = _trimmed(_cells(line.lstrip("#% "), own))
        may_be_wider = own == separator != " "  # over columns that are often empty
        if (len(cells) == width or (may_be_wider and len(cells) > width)) and fits(cells):
            return cells
    return None


def _is_data(cells: list[str]) -> bool:
    """All numbers, but for a name in the second place. In a long row one may be damaged, which is
    then reported and not taken for a title."""
    others = cells[:1] + cells[2:]
    words = sum(not (_NUMBER.fullmatch(cell) or is_missing(cell)) for cell in others)
    return any(map(_NUMBER.fullmatch, others)) and words <= (len(others) > 4)


def _table(
    path: Path, header: list[str] | None, width: int, lines: Iterable[Line], separator: str
) -> Table:
    table = Table(path, header, [], [])
    for number, cells in _rows(lines, separator):
        table.lines.append(number)
        table.rows.append(cells[:width] + [""] * (width - len(cells)))
        if len(_trimmed(cells)) > width or (header is None and len(cells) < width):
            raise table.error(-1, f"it has {len(_trimmed(cells))} values, where {width} are due")
    return table


def _rows(lines: Iterable[Line], separator: str) -> Iterator[tuple[int, list[str]]]:
    return ((number, _cells(line, separator)) for number, line in lines if not _is_comment(line))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("# ", "%"))


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.sub(r"\s+(?=[(\[])", "", line).replace('"', " ").split()  # `x (m)` is one
    quoted = csv.reader(
        [line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True
    )
    return [cell.strip() for cell in (next(quoted, []) if '"' in line else line.split(separator))]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]
