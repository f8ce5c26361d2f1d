import shutil

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from fairdraw.reports.folder import write_reports

PHONE = {"width": 320, "height": 640}
ADD_SCRIPT = "document.body.appendChild(document.createElement('script')).text = 'ran = 1'"


def test_pages_fit_a_phone_and_ask_for_nothing(course, saying, require, tmp_path):
    names = ["chromium", "chromium-browser", "google-chrome"]
    chromium = require(next(filter(None, map(shutil.which, names)), None), "Chromium")
    wide = saying("W" * 100)
    write_reports(replace(wide, submissions=course.submissions + wide.submissions), tmp_path)
    addresses = [path.as_uri() for path in tmp_path.rglob("*.html")]
    requests, complaints = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport=PHONE)
        page.on("request", lambda request: requests.append(request.url))
        # A request that the page's policy blocks, or a malformed path, is logged here.
        page.on("console", lambda message: complaints.append(message.text))
        for address in addresses:
            page.goto(address)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], address
        assert complaints == []
        page.evaluate(ADD_SCRIPT)
        assert page.evaluate("typeof ran") == "undefined"
    assert len(addresses) == 7
    assert requests == addresses
