"""Turns bytes into text and back."""

import io
import re
from typing import NamedTuple

STRAY_BYTE = re.compile("[\udc80-\udcff]")
"""What `Encoding.decode` makes of a byte that it cannot read. No parser takes it."""


class Encoding(NamedTuple):
    """A codec and the byte order mark in front of it. Bytes that it cannot read are kept."""

    name: str
    bom: bytes = b""

    def decode(self, data: bytes, errors: str = "surrogateescape") -> str:
        return data[len(self.bom) :].decode(self.name, errors)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.name, "surrogateescape")


def detect(data: bytes, *, python: bool = False) -> Encoding:
    """The encoding that a byte order mark or Python's coding comment names, else UTF-8."""
    for name in ("utf-8", "utf-16-le", "utf-16-be"):
        if data.startswith(bom := "\ufeff".encode(name)):
            return Encoding(name, bom)
    if python and b"coding" in data[:4096]:
        import tokenize  # Slow to import, and few files have a coding comment.

        # The compiler allows other bytes on the comment's lines, and CR alone as a line end.
        head = b"\n".join(data[:4096].splitlines()[:2]).decode("ascii", "ignore").encode()
        try:
            return Encoding(tokenize.detect_encoding(io.BytesIO(head).readline)[0])
        except SyntaxError:
            pass  # An unknown codec: an edit may be about to mend just that.
    return Encoding("utf-8")


def without_stray_bytes(text: str) -> str:
    """The text with `?` for each byte that could not be read, so that every position holds."""
    return text if text.isascii() else STRAY_BYTE.sub("?", text)


def with_bytes_escaped(text: str) -> str:
    """The text with `\\xb1` and the like for each byte that could not be read."""
    return STRAY_BYTE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:x}", text)


def is_binary(data: bytes) -> bool:
    """Whether a file has a zero byte, and not because it is UTF-16 text."""
    return b"\0" in data and not detect(data).bom
