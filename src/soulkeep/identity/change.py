"""What an edit does to a document, passage by passage."""

from bisect import bisect_left

from msgspec import Struct

from soulkeep.identity.alignment import hunks, matches
from soulkeep.identity.document import Document
from soulkeep.identity.layers import Layer
from soulkeep.identity.passage import Passage


class Change(Struct, frozen=True):
    """A passage that was reworded, moved, wrapped or put under another heading is in both lists."""

    before: Document
    after: Document
    removed: tuple[Passage, ...]
    added: tuple[Passage, ...]

    @property
    def path(self) -> str:
        return self.after.path

    @property
    def touched(self) -> tuple[Passage, ...]:
        return self.removed + self.added

    @property
    def new_lines(self) -> list[str]:
        """The lines of added passages that the old text had nowhere."""
        old = {line for passage in self.removed for line in passage.text.split("\n")}
        return [
            line for passage in self.added for line in passage.text.split("\n") if line not in old
        ]


def compare(before: Document, after: Document) -> Change:
    old, new = ([passage.standing for passage in side.passages] for side in (before, after))
    kept = dict(matches(old, new))
    for index in _overtaken_invariants(before, after, kept):
        del kept[index]
    kept_new = set(kept.values())
    return Change(
        before,
        after,
        removed=tuple(p for index, p in enumerate(before.passages) if index not in kept),
        added=tuple(p for index, p in enumerate(after.passages) if index not in kept_new),
    )


def successors(before: Document, after: Document, passage: Passage) -> tuple[Passage, ...]:
    """The passages that stand where `passage` stood before it was edited."""
    old, new = ([p.text for p in side.passages] for side in (before, after))
    index = before.passages.index(passage)
    hunk = next((hunk for hunk in hunks(old, new) if hunk.start <= index < hunk.end), None)
    return after.passages[hunk.new_start : hunk.new_end] if hunk else ()


def _overtaken_invariants(before: Document, after: Document, kept: dict[int, int]) -> list[int]:
    """When two passages swap, the alignment may blame either. An invariant has moved either way."""
    guarded = [index for index in kept if before.passages[index].layer is Layer.INVARIANT]
    kept_new = set(kept.values())
    arrivals = {p.standing: n for n, p in enumerate(after.passages) if n not in kept_new}
    new_positions = [kept[index] for index in guarded]
    overtaken: set[int] = set()
    for index, passage in enumerate(before.passages):
        if index not in kept and passage.is_statement and passage.standing in arrivals:
            was = bisect_left(guarded, index)
            now = bisect_left(new_positions, arrivals[passage.standing])
            overtaken.update(guarded[min(was, now) : max(was, now)])
    return sorted(overtaken)
