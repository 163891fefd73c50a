"""Some of a file's passages, together with whatever they need in order to keep their meaning."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from soulkeep.identity.document import Document, parse
from soulkeep.identity.passage import Form, Passage
from soulkeep.identity.prompt.parts import Part

_INTRODUCES_A_LIST = (":", "：", "**", "__")


class Selection:
    """Passages are named by their index. It starts with none kept."""

    def __init__(self, part: Part) -> None:
        document = parse(part.path, part.text, part.pins, as_notes=part.as_notes)
        self.part = part
        self.passages = document.passages
        self.kept: set[int] = set()
        self._context = [set(above) for above in _headings(self.passages)]
        for opening, closing in (*_yaml_spans(document), *_wrapped_spans(self.passages)):
            for index in range(opening, closing + 1):
                self._context[index] |= {opening, closing}
        heads = {
            other for index, context in enumerate(self._context) for other in context - {index}
        }
        self._content = [
            index
            for index, passage in enumerate(self.passages)
            if passage.form is not Form.RULE and (passage.is_statement or index not in heads)
        ]

    def left_out(self) -> list[int]:
        """Headings and rules go with the text under them, so they are not listed themselves."""
        return [index for index in self._content if index not in self.kept]

    def needed_for(self, index: int) -> set[int]:
        """The passage and its context, less what is kept already."""
        needed, frontier = set[int](), {index}
        while frontier := frontier - needed - self.kept:
            needed |= frontier
            frontier = {other for each in frontier for other in self._context[each]}
        return needed

    def text_of(self, indexes: Iterable[int]) -> str:
        return "".join(map(self._lines, sorted(indexes)))

    def labelled(self) -> str:
        return self.part.labelled(self.text_of(self.kept) if self.left_out() else self.part.whole)

    def _lines(self, index: int) -> str:
        passage = self.passages[index]
        follows_a_gap = index > 0 and self.passages[index - 1].end < passage.start
        return "\n" * follows_a_gap + passage.text + "\n"


def _headings(passages: Sequence[Passage]) -> Iterator[list[int]]:
    """What stands over each passage: the title, headings, keys, and a line such as "Never:"."""
    heads: dict[tuple[str, ...], int] = {}
    lead_in: list[int] = []
    for index, passage in enumerate(passages):
        if passage.form in (Form.TITLE, Form.HEADING, Form.KEY):
            heads[passage.section] = index
        sections = (passage.section[:depth] for depth in range(len(passage.section) + 1))
        yield [heads[section] for section in sections if section in heads] + lead_in
        if passage.form is not Form.ITEM:
            introduces = passage.form is Form.PROSE and passage.text.endswith(_INTRODUCES_A_LIST)
            lead_in = [index] if introduces else []
        following = passages[index + 1 : index + 2]
        if following and following[0].form not in (Form.ITEM, Form.CODE):
            lead_in = []


def _yaml_spans(document: Document) -> Iterator[tuple[int, int]]:
    """The delimiters of front matter and of fences."""
    starting_at = {passage.start: index for index, passage in enumerate(document.passages)}
    for block in document.blocks:
        if block.start:
            yield starting_at[block.start - 1], starting_at[block.end]


def _wrapped_spans(passages: Sequence[Passage]) -> Iterator[tuple[int, int]]:
    """Where HTML opens and closes. A cut must not bring a commented-out line into force."""
    for depth, run in groupby(range(len(passages)), key=lambda index: passages[index].wrappers):
        if depth:
            inside = list(run)
            yield inside[0] - 1, inside[-1]
