"""The marks that annviz leaves in its exports, by which it knows them again."""

import re
import zlib

MAKER = "annviz"
SEAL = "Written by annviz, which replaces this file only while it is unedited. Checksum: "


def sealed(text: str, comment: str = "# {}") -> bytes:
    """Encodes the text with a last line that holds its checksum. `comment` is the form of that line."""
    body = f"{text.rstrip()}\n\n".encode(errors="replace")
    return body + f"{comment.format(SEAL + _checksum(body))}\n".encode()


def is_sealed(content: bytes) -> bool:
    """Whether the content is just as `sealed` made it, apart from the line endings that Git may change."""
    body, _, last_line = content.replace(b"\r\n", b"\n").rstrip().rpartition(b"\n")
    seal = re.escape(SEAL + _checksum(body + b"\n"))
    return re.fullmatch(rf"\S+ {seal}( -->)?".encode(), last_line) is not None


def _checksum(body: bytes) -> str:
    checksum = zlib.crc32(body.replace(b"\r\n", b"\n"))
    return f"{checksum:08x}"
