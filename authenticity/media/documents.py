"""Text files, Whisper's JSON and DOCX as the text that they hold."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from authenticity.media.parts import Passage
from authenticity.media.passages import passages
from authenticity.media.reading import Reading, UnreadableError
from authenticity.records import Kind, Status

# What English is saved in. Among all code pages, a short text's few accents fit the wrong one.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def file_passages(path: Path, reading: Reading) -> Iterator[Passage]:
    yield from passages(file_text(path, reading), reading)


def string_passages(text: str, reading: Reading) -> Iterator[Passage]:
    _check_length(len(text), reading)
    yield from passages(_unwrapped(text, reading), reading)


def file_text(path: Path, reading: Reading) -> str:
    reading.kind = Kind.TEXT
    _check_length(path.stat().st_size, reading)
    match = charset_normalizer.from_bytes(
        path.read_bytes(), threshold=1, cp_isolation=ENCODINGS
    ).best()
    if match is None:
        raise UnreadableError(Status.UNSUPPORTED, "not text in a known encoding; save it as UTF-8")
    reading.describe(codecs=(match.encoding,))
    return _unwrapped(str(match), reading)


def _check_length(length: int, reading: Reading) -> None:
    if length > reading.limits.text_bytes:
        reason = f"more text than the limit of {reading.limits.text_bytes:,} bytes"
        raise UnreadableError(Status.REFUSED, reason)


def _unwrapped(text: str, reading: Reading) -> str:
    return text
