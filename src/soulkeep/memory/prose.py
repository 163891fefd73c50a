"""Sentences and words of a message. Every pattern here reads its input once."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

_QUOTES = str.maketrans("’‘ʼ“”„", "'''\"\"\"")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_PIECE = re.compile(r".{1,200}\S{0,50}", re.DOTALL)
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof|St|Mt|e\.g|i\.e|vs)\.$")
# A word keeps its inner punctuation, so that Node.js, C++ and O'Brien stay whole.
_TOKEN = re.compile(r"\w++(?:[-'.&/@]\w++)*+[+#]*+|[:;]-?[()DP]|\S")


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Unicode normalisation is quadratic in a run of combining marks, so it is done in pieces."""
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


def plain(text: str) -> str:
    """The same text with one spelling for each character, and straight quotes."""
    return normalized("NFKC", text.translate(_QUOTES))


def sentences(text: str) -> Iterator[str]:
    """The sentences and lines of `text`, as they were written."""
    pending: list[str] = []
    for piece in _SENTENCE_END.split(text):
        if piece := piece.strip():
            pending.append(piece)
            if not _TITLE.search(piece[-6:]):
                yield " ".join(pending)
                pending = []
    if pending:
        yield " ".join(pending)


def tokens(text: str) -> list[str]:
    """Words and punctuation marks, in order and with their case."""
    return _TOKEN.findall(plain(text))


def word_set(words: str) -> frozenset[str]:
    """A vocabulary, written as running text."""
    return frozenset(words.split())


def shorten(text: str, limit: int) -> str:
    """`text` on one line of at most `limit` characters. An ellipsis shows that it was cut."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"
