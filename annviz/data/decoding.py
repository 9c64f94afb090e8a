"""A text file's bytes as UTF-8."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from annviz.errors import InputError

CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "big5hkscs": "Chinese, traditional",
}
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # text that starts with one has NULs in it
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# Digits and lone signs such as £, ° and µ say nothing of a language, and only mislead the detector.
_LETTER = re.compile(rb"[\xc0-\xff]|[\x80-\xff]{2}")


def guess_encoding(content: bytes) -> str:
    """The likeliest of Unicode's encodings and the Windows code pages."""
    import chardet  # slow to import

    found = chardet.detect(
        _sample(content),
        include_encodings=[*_UNICODE, *CODE_PAGES],
        empty_input_encoding="cp1252",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def _sample(content: bytes) -> bytes:
    """The part of a file that tells its encoding: its different lines that have letters beyond ASCII."""
    if content.startswith(WIDE_MARKS):
        return content[:4096]
    lines = islice(filter(_LETTER.search, io.BytesIO(content)), 2_000)
    return b"".join(dict.fromkeys(re.sub(rb"[\d.-]+", b"", line) for line in lines))


def check_encoding(encoding: str) -> None:
    """Refuse a name that is no character set's."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding called '{encoding}'. Use a name such as utf-8, utf-16, cp1252 or cp1251."
        ) from None


def as_utf8(name: str, blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """The blocks again, in UTF-8 with plain line ends."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    try:
        for block in blocks:
            # pandas would end a cell at a NUL.
            yield decoder.decode(block).replace("\0", "").replace("\ufeff", "").encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        raise InputError(
            f"{name} is not text in {encoding}. Set encoding to its character set, or save it as CSV in UTF-8."
        ) from None
