"""Students' PDFs as pictures of their pages, so that nothing in them can run or fetch.

They are drawn in a process of their own, since a damaged file may crash PDFium or keep it busy.
"""

import io
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from multiprocessing.pool import Pool
from typing import Any, TypeVar

from fairdraw.review.veil import Veil
from fairdraw.submissions.program import Unreadable

MOST_PAGES = 200
_SECONDS = 30
#: In pixels. It is enough to read handwriting by.
_LONGER_SIDE = 1900
#: TeX sets these apart from their letters, in the middle of a word.
_ACCENTS = "¨´`ˆ˜¸˚ˇ"

Result = TypeVar("Result")


class PdfDrawer:
    def __init__(self) -> None:
        self._pool: Pool | None = None
        self._lock = threading.Lock()

    def sizes(self, pdf: bytes) -> list[tuple[float, float]]:
        """Each page's width and height."""
        return self._in_worker(_sizes, pdf)

    def page(self, pdf: bytes, number: int, veil: Veil | None = None) -> bytes:
        """A page, counted from 0, as a JPEG. The words that a `veil` finds are blacked out."""
        return self._in_worker(_page, pdf, number, veil)

    def close(self) -> None:
        if self._pool:
            self._pool.terminate()
        self._pool = None

    def _in_worker(self, work: Callable[..., Result], *arguments: Any) -> Result:
        with self._lock:
            if self._pool is None:
                ignoring = signal.SIGINT, signal.SIG_IGN
                self._pool = multiprocessing.get_context("spawn").Pool(1, signal.signal, ignoring)
            try:
                return self._pool.apply_async(work, arguments).get(_SECONDS)
            except multiprocessing.TimeoutError:
                self.close()
                raise Unreadable("It could not be drawn in time.") from None
            except RuntimeError:  # PDFium's errors are of this kind.
                raise Unreadable("It is damaged, or has a password.") from None


def _sizes(pdf: bytes) -> list[tuple[float, float]]:
    from pypdfium2 import PdfDocument

    with PdfDocument(pdf) as document:
        return [document.get_page_size(n) for n in range(min(len(document), MOST_PAGES))]


def _page(pdf: bytes, number: int, veil: Veil | None) -> bytes:
    from PIL import ImageDraw
    from pypdfium2 import PdfDocument

    picture = io.BytesIO()
    with PdfDocument(pdf) as document:
        page = document[number]
        bitmap = page.render(scale=_LONGER_SIDE / max(*page.get_size(), 1))
        drawn, to_pixels = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page).to_bitmap
        if veil:
            for left, bottom, right, top in _boxes(page.get_textpage(), veil):
                xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
                ImageDraw.Draw(drawn).rectangle((min(xs), min(ys), max(xs), max(ys)), "black")
        drawn.save(picture, "JPEG", quality=88)
    return picture.getvalue()


def _boxes(text: Any, veil: Veil) -> Iterator[tuple[float, float, float, float]]:
    """The box of each letter to hide on a page."""
    # Only letters that are read one by one are sure to keep their places.
    letters = {n: text.get_text_range(n, 1) for n in range(text.count_chars())}
    places = [n for n, letter in letters.items() if letter and letter not in _ACCENTS]
    for start, end in veil.spans("".join(letters[n][0] for n in places)):
        for place in places[start:end]:
            yield text.get_charbox(place, loose=True)
