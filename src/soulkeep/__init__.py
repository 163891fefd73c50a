"""Governed, persistent identity for AI agents."""

from importlib import import_module

# Hooks import this package on every tool call, so its names load only when they are used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from soulkeep.api import Interaction, Soul, SoulFactory, appraise
    from soulkeep.engines.adapters import AnthropicEngine, LiteLLMEngine, OllamaEngine, OpenAIEngine
    from soulkeep.engines.callables import CallableEngine
    from soulkeep.engines.embedders.hashing import HashEmbedder
    from soulkeep.engines.engine import CognitiveEngine
    from soulkeep.engines.screen import screen
    from soulkeep.errors import SoulkeepError
    from soulkeep.memory.entry import Memory, Tier, Visibility
    from soulkeep.memory.recall.strategy import VectorSearchStrategy

__all__ = [
    "AnthropicEngine",
    "CallableEngine",
    "CognitiveEngine",
    "HashEmbedder",
    "Interaction",
    "LiteLLMEngine",
    "Memory",
    "OllamaEngine",
    "OpenAIEngine",
    "Soul",
    "SoulFactory",
    "SoulkeepError",
    "Tier",
    "VectorSearchStrategy",
    "Visibility",
    "appraise",
    "screen",
]

_HOMES = {
    **dict.fromkeys(("Interaction", "Soul", "SoulFactory", "appraise"), "api"),
    **dict.fromkeys(
        ("AnthropicEngine", "LiteLLMEngine", "OllamaEngine", "OpenAIEngine"), "engines.adapters"
    ),
    **dict.fromkeys(("Memory", "Tier", "Visibility"), "memory.entry"),
    "HashEmbedder": "engines.embedders.hashing",
    "VectorSearchStrategy": "memory.recall.strategy",
    "CallableEngine": "engines.callables",
    "CognitiveEngine": "engines.engine",
    "screen": "engines.screen",
    "SoulkeepError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
