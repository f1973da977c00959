"""Random access to a file, within a fixed allowance of memory and work."""

import io
import zlib
from typing import BinaryIO, Literal

MAX_BLOCK = 4 << 20  # a longer block is cut to this
ALLOWANCE = 64 << 20
MIN_CHARGE = 256  # for any read, so that millions of empty blocks use up the allowance too


class Blob:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = file.seek(0, io.SEEK_END)
        self._left = ALLOWANCE
        self._whole = self

    def read(self, start: int, size: int) -> bytes:
        """Up to `size` bytes: fewer at the file's end, or past `MAX_BLOCK`."""
        self.file.seek(min(start, self.size))
        return self._charge(self.file.read(max(0, min(size, MAX_BLOCK))))

    def number(self, start: int, size: int, order: Literal["big", "little"] = "big") -> int:
        return int.from_bytes(self.read(start, size), order)

    def inflate(self, packed: bytes) -> bytes:
        """The start of a zlib or gzip stream, or nothing if it is damaged."""
        try:
            return self._charge(zlib.decompressobj(32 + 15).decompress(packed, MAX_BLOCK))
        except zlib.error:
            return b""

    def part(self, data: bytes) -> "Blob":
        """A block of this file, with offsets of its own and the same allowance."""
        part = Blob(io.BytesIO(data))
        part._whole = self._whole
        return part

    def _charge(self, data: bytes) -> bytes:
        self._whole._left -= max(len(data), MIN_CHARGE)
        if self._whole._left < 0:
            raise OverflowError("there is too much of it")
        return data
