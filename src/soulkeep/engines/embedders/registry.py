"""Embedders by name, so that a soul's choice can be stored and any process can act on it."""

import functools

from soulkeep.engines.embedders.adapters import (
    OllamaEmbedder,
    OpenAIEmbedder,
    SentenceTransformerEmbedder,
)
from soulkeep.engines.embedders.hashing import HashEmbedder
from soulkeep.engines.embedders.minilm import MiniLMEmbedder, shared_minilm
from soulkeep.errors import NotFound
from soulkeep.memory.embedding import EmbeddingProvider

DEFAULT = MiniLMEmbedder.name
NONE = "none"

_ADAPTERS = {a.kind: a for a in (SentenceTransformerEmbedder, OpenAIEmbedder, OllamaEmbedder)}


@functools.cache
def embedder_named(name: str) -> EmbeddingProvider | None:
    """`minilm`, `none`, `hash[:DIMENSIONS]`, or an adapter's kind with an optional `:MODEL`."""
    kind, _, detail = name.partition(":")
    if name == DEFAULT:
        return shared_minilm()
    if name == NONE:
        return None
    if kind == "hash" and (not detail or detail.isdecimal()):
        return HashEmbedder(int(detail)) if detail else HashEmbedder()
    if kind in _ADAPTERS:
        return _ADAPTERS[kind](detail)
    raise NotFound(
        f"There is no embedder named {name!r}.",
        f"Choose {DEFAULT}, {NONE}, hash[:DIMENSIONS], or one of {', '.join(_ADAPTERS)} "
        "with an optional :MODEL.",
    )
