"""Reads a CSV file as spreadsheets and people save it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from pathlib import Path

from authenticity.records import UsageError

DELIMITERS = ",;\t|"


def line_error(path: Path, line: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {line}: {cause}")


def read_rows(path: Path, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its trimmed cells, keyed by lower-case column name.

    The header is the first line that names every required column.
    """
    lines = _read_lines(path)
    start, delimiter, header = _find_header(path, lines, required)
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise line_error(path, start, f"there are two columns named {repeated[0]!r}")
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                cause = f"more cells than columns; put quotes round a cell that holds {delimiter!r}"
                raise line_error(path, line, cause)
            if any(cells) and _column_names(cells) != header:  # joined files repeat the header
                yield line, dict(zip_longest(header, cells[: len(header)], fillvalue=""))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise line_error(path, line, f"check the quotes in this row ({error})") from error


def _read_lines(path: Path) -> list[str]:
    try:
        return list(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=None))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise line_error(path, line, "not UTF-8 text; save the file as 'CSV UTF-8'") from error


def _find_header(
    path: Path, lines: list[str], required: Collection[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            header = _column_names(line.split(delimiter))
            if set(required) <= set(header):
                return number, delimiter, header
    first = lines[0].strip()[:80] if lines else ""
    columns = " and ".join(map(repr, required))
    raise UsageError(f"{path}: no header names the columns {columns}; line 1 is {first!r}")


def _column_names(cells: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
