"""Reads a screenshot's pixels, with the standard library alone."""

import itertools
import re
import struct
import zlib
from collections.abc import Iterator

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # By colour type.
_NONZERO = re.compile(b"[^\0]")
_MOST_PIXELS = 1 << 26


def read(file: bytes) -> tuple[int, int, list[bytes]]:
    """Return a PNG file's width, its height, and its rows with four bytes a pixel: R, G, B and A."""
    try:
        return _read(file)
    except (ValueError, LookupError, struct.error, zlib.error) as error:
        raise ValueError(f"the screenshot cannot be read ({error}); give a PNG file that is not interlaced") from error


def _read(file: bytes) -> tuple[int, int, list[bytes]]:
    if not file.startswith(_SIGNATURE):
        raise ValueError("it is no PNG file")
    chunks: dict[bytes, bytearray] = {}
    at = len(_SIGNATURE)
    while at < len(file) and b"IEND" not in chunks:
        length, name = struct.unpack_from(">I4s", file, at)
        chunks.setdefault(name, bytearray()).extend(file[at + 8 : at + 8 + length])
        at += length + 12
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    if interlaced or depth not in (1, 2, 4, 8, 16) or not 0 < width * height <= _MOST_PIXELS:
        raise ValueError("it is interlaced, empty, too large or of an unknown depth")
    channels = _CHANNELS[colour]
    stride = (width * channels * depth + 7) // 8
    data = zlib.decompressobj().decompress(chunks[b"IDAT"], height * (stride + 1))
    if len(data) < height * (stride + 1):
        raise ValueError("it is cut short")

    # Each of R, G, B and A is one of the file's channels, perhaps through a table.
    sources = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]
    tables: list[bytes | None] = [None] * 4
    if colour == 3:
        tables[:3] = [bytes(chunks[b"PLTE"][c::3]).ljust(256, b"\0") for c in range(3)]
    elif depth < 8:
        tables[:3] = [bytes(min(255, v * 255 // (2**depth - 1)) for v in range(256))] * 3
    rows = []
    for line in _unfiltered(data, stride, max(1, channels * depth // 8)):
        if depth == 16:
            line = line[::2]
        elif depth < 8:
            line = bytes(byte >> shift & 2**depth - 1 for byte in line for shift in range(8 - depth, -1, -depth))
        row = bytearray(b"\xff") * (4 * width)
        for c, source in enumerate(sources):
            row[c::4] = line[source : width * channels : channels].translate(tables[c])
        rows.append(bytes(row))
    return width, height, rows


def _unfiltered(data: bytes, stride: int, size: int) -> Iterator[bytes]:
    above = bytes(stride)
    for at in range(0, len(data), stride + 1):
        line = bytearray(data[at + 1 : at + 1 + stride])
        if data[at]:
            for c in range(size):
                line[c::size] = _FILTERS[data[at]](bytes(line[c::size]), above[c::size])
        above = bytes(line)
        yield above


def _sub(line: bytes, _: bytes) -> bytes:
    return bytes(map((255).__and__, itertools.accumulate(line)))


def _up(line: bytes, above: bytes) -> bytes:
    """Add all the bytes at once, as two long numbers with no carry between them."""
    a, b, low = (int.from_bytes(x, "big") for x in (line, above, b"\x7f" * len(line)))
    return ((a & low) + (b & low) ^ (a ^ b) & ~low).to_bytes(len(line), "big")


def _average(line: bytes, above: bytes) -> bytes:
    out, left = bytearray(), 0
    for byte, up in zip(line, above, strict=True):
        out.append(left := byte + (left + up) // 2 & 255)
    return bytes(out)


def _paeth(line: bytes, above: bytes) -> bytes:
    """Where the last byte equals the one above it, zeros copy the row above. Most of a screen is so."""
    out, i = bytearray(above), 0
    while found := _NONZERO.search(line, i):
        start = found.start()
        left = corner = above[start - 1] if start else 0
        for i in range(start, len(line)):
            up = above[i]
            to_left, to_up, to_corner = abs(up - corner), abs(left - corner), abs(left + up - 2 * corner)
            guess = left if to_left <= to_up and to_left <= to_corner else up if to_up <= to_corner else corner
            out[i] = left = line[i] + guess & 255
            if left == (corner := up):
                break
        i += 1
    return bytes(out)


_FILTERS = {1: _sub, 2: _up, 3: _average, 4: _paeth}
