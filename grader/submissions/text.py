"""The one place where bytes become text."""

import re

from fairdraw.submissions.disk import AS_WRITTEN

# Unicode and the code pages that Windows saves in. A longer list misreads more short files.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp932", "cp949", "gb18030"),
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """The text of a file, without any byte-order mark. Bytes that fit no encoding become U+FFFD."""
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def spelt_out(name: str) -> str:
    """A name as one line of valid Unicode: control characters and stray bytes are spelt out."""
    name = name.translate(AS_WRITTEN)
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), name)
