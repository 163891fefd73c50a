"""Pins make existing passages invariant, without writing anything into the file."""

from collections.abc import Collection

from soulkeep.errors import Ambiguous, NotFound
from soulkeep.identity.change import successors
from soulkeep.identity.document import Document
from soulkeep.identity.passage import Passage
from soulkeep.identity.text import excerpt, plain, squeeze
from soulkeep.identity.words import distance, spaced_words


def find(documents: Collection[Document], text: str) -> list[tuple[str, Passage]]:
    """The passages that `text` quotes, whole or in part, each with its file's path."""
    everywhere = [(doc.path, passage) for doc in documents for passage in doc.passages]
    quoted = spaced_words(plain(text))
    worded = [(path, p, words) for path, p in everywhere if (words := spaced_words(p.text)).strip()]
    exact = [(path, p) for path, p, words in worded if words == quoted]
    within = [(path, p) for path, p, words in worded if quoted.strip() and quoted in words]
    if not exact and len({squeeze(passage.text) for _, passage in within}) > 1:
        places = "; ".join(
            f"{path}:{p.start + 1} {excerpt(p.text, 40)!r}" for path, p in within[:8]
        )
        raise Ambiguous(f"{len(within)} passages hold that text: {places}.", "Quote more of it.")
    if found := exact or within or _spanned(documents, text):
        return found
    raise NotFound(
        f"No passage holds {excerpt(text)!r}.", "A pin attaches to text that is already there."
    )


def follow(before: Document, after: Document, pins: Collection[str]) -> list[str]:
    """The pins after an operator's edit. A reworded passage is pinned in its new words.

    The old words stay pinned too, so that they are held again if a rollback returns them.
    """
    wanted = {squeeze(pin) for pin in pins}
    remaining = {squeeze(passage.text) for passage in after.passages}
    followed = list(pins)
    for passage in before.passages:
        if squeeze(passage.text) in wanted - remaining:
            heirs = [p for p in successors(before, after, passage) if p.form is passage.form]
            heir = min(heirs, key=lambda p: distance(p.text, passage.text), default=None)
            followed += [heir.text] if heir else []
    return followed


def _spanned(documents: Collection[Document], text: str) -> list[tuple[str, Passage]]:
    """The passages inside a quotation of several."""
    quoted = squeeze(plain(text))
    return [
        (document.path, passage)
        for document in documents
        if quoted and quoted in squeeze(document.text)
        for passage in document.passages
        if passage.is_statement and squeeze(passage.text) in quoted
    ]
