"""Users' text as HTML, with characters that show nothing spelled out."""

from collections.abc import Container
from itertools import groupby

from markupsafe import Markup, escape

from soulkeep.governance.screens import invisible_positions

_CODE = Markup('<span class="invisible">U+{:04X}</span>')
_MARK = Markup("<mark>{}</mark>")


def spelled(text: str, marked: Container[int] = ()) -> Markup:
    """A reviewer sees all that a model will. The characters at `marked` are highlighted."""
    hidden = set(invisible_positions(text))
    if not hidden and not marked:
        return escape(text)
    pieces = []
    for is_marked, run in groupby(range(len(text)), marked.__contains__):
        piece = Markup().join(_CODE.format(ord(text[n])) if n in hidden else text[n] for n in run)
        pieces.append(_MARK.format(piece) if is_marked else piece)
    return Markup().join(pieces)
