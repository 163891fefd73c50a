"""Governed, persistent identity for AI agents."""

from importlib import import_module

# Hooks import this package on every tool call, so its names load only when they are used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from soulkeep.api import Interaction, Soul, SoulFactory, appraise
    from soulkeep.engines.adapters import AnthropicEngine, LiteLLMEngine, OllamaEngine, OpenAIEngine
    from soulkeep.engines.callables import CallableEngine
    from soulkeep.engines.engine import CognitiveEngine
    from soulkeep.engines.screen import screen
    from soulkeep.errors import SoulkeepError

__all__ = [
    "AnthropicEngine",
    "CallableEngine",
    "CognitiveEngine",
    "Interaction",
    "LiteLLMEngine",
    "OllamaEngine",
    "OpenAIEngine",
    "Soul",
    "SoulFactory",
    "SoulkeepError",
    "appraise",
    "screen",
]

_HOMES = {
    **dict.fromkeys(("Interaction", "Soul", "SoulFactory", "appraise"), "api"),
    **dict.fromkeys(
        ("AnthropicEngine", "LiteLLMEngine", "OllamaEngine", "OpenAIEngine"), "engines.adapters"
    ),
    "CallableEngine": "engines.callables",
    "CognitiveEngine": "engines.engine",
    "screen": "engines.screen",
    "SoulkeepError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
