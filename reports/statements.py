"""An exercise's statement, from Markdown with TeX between dollars to HTML with MathML."""

from functools import lru_cache
from html import unescape
from typing import Any

from markupsafe import Markup, escape


@lru_cache(maxsize=1024)
def statement_html(statement: str) -> Markup:
    from markdown_it import MarkdownIt  # A verdict in a notebook has no statement.

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    if "$" in statement:
        from mdit_py_plugins.dollarmath import dollarmath_plugin

        # A dollar beside a space or a digit is money, as in "from $5 to $10".
        rules = {"allow_space": False, "allow_digits": False, "allow_labels": False}
        parser.use(dollarmath_plugin, double_inline=True, renderer=_mathml, **rules)
    return Markup(parser.render(statement))


def _mathml(tex: str, options: dict[str, Any]) -> str:
    from xml.etree.ElementTree import tostring

    from latex2mathml.converter import convert_to_element

    try:
        math = convert_to_element(tex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's errors have no base class of their own.
        return f"<code>{escape(tex)}</code>"
    # Its own serialiser would let the words in \text{…} through as markup.
    for element in math.iter():
        element.text = element.text and unescape(element.text)
        element.attrib = {k: unescape(v) for k, v in element.items() if k not in ("href", "style")}
    return tostring(math, encoding="unicode", short_empty_elements=False)
