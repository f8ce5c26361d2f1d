"""A student's code, line by line, with its tokens marked for the style sheet."""

from markupsafe import Markup, escape

from fairdraw.reports.records import Listing


def highlighted(listing: Listing) -> list[tuple[int, Markup]]:
    """Each line's number and HTML."""
    # Only a page that shows code pays for these imports.
    from pygments.lexers.python import PythonLexer
    from pygments.lexers.r import SLexer
    from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype

    classes = {
        Comment: "comment",
        Keyword: "keyword",
        Number: "number",
        String: "string",
        Name.Function: "function",
        Name.Builtin: "function",
    }
    lexer = SLexer() if listing.language == "r" else PythonLexer()
    lines = [Markup()]
    for _, token, text in lexer.get_tokens_unprocessed(listing.source):
        name = next((classes[kind] for kind in classes if is_token_subtype(token, kind)), None)
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append(Markup())
            lines[-1] += (
                Markup('<span class="{}">{}</span>').format(name, piece) if name else escape(piece)
            )
    return list(enumerate(lines, listing.first))
