"""Who is answered, and what becomes of students' content."""

import io
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from fairdraw.review import rendering
from fairdraw.review.report import key_of
from fairdraw.review.work import file_names

OWN = "http://127.0.0.1:8000"
ACTIVE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<img src="https://example.invalid/a.png" srcset="//example.invalid/b.png">',
    "![a](https://example.invalid/a.png) ![b](/save) [c](javascript:alert(1))",
    '<iframe src="https://example.invalid"></iframe><object data="x"></object>',
    '<link rel="stylesheet" href="https://example.invalid"><style>*{color:red}</style>',
    '<svg onload="alert(1)"><a href="https://example.invalid">x</a></svg>',
    '<p style="position:fixed" id="undo" data-key="n" data-action="{}" data-src="/">x</p>',
    r"$\href{javascript:alert(1)}{x} \text{<script>alert(1)</script>} \style{color:red}{y}$",
    r"\texttt{<img src=x onerror=alert(1)>}",
    '<form action="/save"><button>x</button></form><meta http-equiv="refresh" content="0">',
    "<math><mtext><table><mglyph><style><img src=x onerror=alert(1)>",
    *["</div></article>", "$$", "`", '"', "<!--", "\n\n", "\ud800"],
]
FORBIDDEN_TAGS = {"script", "iframe", "object", "link", "style", "svg", "form", "button", "meta"}


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in FORBIDDEN_TAGS
        for name, value in attributes:
            assert not name.startswith(("on", "data-"))
            assert name not in ("href", "style", "id", "class", "srcset")
            assert name != "src" or value.startswith("data:image/")


@settings(max_examples=40)
@given(st.lists(st.sampled_from(ACTIVE), max_size=6).map("".join))
def test_nothing_that_a_student_writes_can_run_or_load(text):
    outputs = [{"data": {kind: text}} for kind in ("text/html", "text/latex", "image/png")]
    outputs += [{"text": [text]}, {"ename": text}, {"data": {"image/svg+xml": text}}]
    shown = [rendering.prose_html(text), rendering.page_html(text)]
    for html in shown + [rendering.output_html(output) for output in outputs]:
        Inspector().feed(html)


@pytest.mark.parametrize(
    "text",
    [
        r"$ \frac{a}{b} $",
        r"\(\frac{a}{b}\)",
        "\\[\n\\frac{a}{b}\n\\]",
        "\\begin{equation}\n\\frac{a}{b} \\label{eq}\n\\end{equation}",
        r"$$\begin{aligned} x &= \frac{a}{b} \\[2pt] &= c \end{aligned}$$",
    ],
)
def test_maths_is_shown_however_it_is_marked_off(text):
    html = rendering.prose_html(text)
    assert "<mfrac>" in html
    assert not {"\\", "$", "&"} & set(html)


def test_code_and_outputs_stay_as_they_are():
    assert r"<code>\(x) \emph{y}</code>" in rendering.prose_html(r"`\(x) \emph{y}` and \(z\)")
    assert "<mfrac>" in rendering.page_html(r'<span class="math inline">\(\frac{a}{b}\)</span>')
    assert ">100%</samp>" in rendering.output_html({"text": "\x1b[31m 5%\r100%\x1b[0m\n"})
    plotly = {"text/html": "<script>draw()</script>", "text/plain": "Figure"}
    assert "Figure" in rendering.output_html({"data": plotly})


def test_only_the_browser_that_came_by_the_link_is_answered(course, marker):
    stranger, action = marker.app.test_client(), marker.offered(marker.answer("s1"), "Score")[1]
    for address in "/", "/review.js", "/state?page=/", "/enter/guess", "/enter/ü", "/nothing":
        assert stranger.get(address).status_code == 403
    assert stranger.post("/save", json=action, headers={"Origin": OWN}).status_code == 403
    assert stranger.get(marker.gate.single_use_link).status_code == 302
    assert stranger.get("/").status_code == 200
    assert marker.app.test_client().get(marker.gate.single_use_link).status_code == 403

    for headers in {}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:8001"}:
        assert marker.client.post("/save", json=action, headers=headers).status_code == 403
    for headers in {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://example.invalid"}:
        assert marker.client.get("/students", headers=headers).status_code == 403
    assert (
        stranger.get(marker.gate.link, headers={"Host": "example.invalid:8000"}).status_code == 403
    )
    assert course.marks() == {}


def test_a_folder_of_files_is_shown_and_none_is_served_as_a_page(course, marker):
    (folder := course.path / "class/s8/figures").mkdir(parents=True)
    (folder / "trace.svg").write_text("<svg><script>alert(1)</script></svg>")
    (folder.parent / "a.Rmd").write_text("---\nauthor: Somebody\n---\n![Trace](figures/trace.svg)")
    (folder.parent / "b.html").write_text("<h1>Knitted</h1><script>alert(1)</script>")
    course.grade()
    with marker.report.reading() as sheets:
        files = f"/files/{key_of('s8')}/{sheets.run.files('s8')}"
    page = marker.answer("s8")
    assert f'<img src="{files}/2/content" alt="Trace">' in page
    assert "Somebody" not in page
    assert '"text"><h1>Knitted</h1></div>' in marker.page(f"{files}/1")
    for number, kind in (1, "application/octet-stream"), (2, "image/svg+xml"):
        reply = marker.client.get(f"{files}/{number}/content")
        assert reply.mimetype == kind
        assert "sandbox" in reply.headers["Content-Security-Policy"]
    for address in f"{files}/3", f"/files/{key_of('s8')}/../0":
        assert marker.client.get(address).status_code == 404


@pytest.mark.slow
def test_a_pdf_is_shown_as_pictures(course, marker):
    (folder := course.path / "class/s8").mkdir()
    red, blue = (Image.new("RGB", (60, 80), colour) for colour in ("red", "blue"))
    red.save(folder / "a.pdf", save_all=True, append_images=[blue])
    (folder / "b.pdf").write_bytes(b"%PDF-1.4 cut short")
    course.grade()
    with marker.report.reading() as sheets:
        files = f"/files/{key_of('s8')}/{sheets.run.files('s8')}"
    assert "damaged" in marker.page(f"{files}/1")
    assert marker.page(f"{files}/0").count('class="leaf"') == 2
    picture = Image.open(io.BytesIO(marker.client.get(f"{files}/0/1.jpg").data))
    assert picture.getpixel((500, 500)) == pytest.approx((0, 0, 255), abs=5)


@pytest.mark.slow
def test_hidden_names_are_blacked_out_in_a_pdf(course, marker):
    (folder := course.path / "class/s1").mkdir()
    (course.path / "class/s1.ipynb").unlink()
    figure = Figure(figsize=(4, 4))
    figure.text(0.1, 0.8, "By ØSTBY", size=30)
    figure.text(0.1, 0.2, "It mixes.", size=30)
    figure.savefig(folder / "a.pdf")
    course.grade()
    with marker.report.reading() as sheets:
        files = sheets.run.files("s1")
        number = file_names(sheets.run.journal.path(files)).index("a.pdf")

    def ink():
        reply = marker.client.get(f"/files/{key_of('s1')}/{files}/{number}/0.jpg")
        return np.asarray(Image.open(io.BytesIO(reply.data)).convert("L")) < 128

    shown = ink()
    marker.client.set_cookie("hide-names", "1", domain="127.0.0.1")
    hidden = ink()
    name, by, answer = np.s_[240:380, 520:1140], np.s_[:950, :440], np.s_[950:]
    assert shown[name].mean() < 0.5
    assert hidden[name].mean() > 0.99
    assert all((shown[part] == hidden[part]).all() for part in (by, answer))
