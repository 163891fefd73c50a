"""Appraisal of a text, apart from any soul."""

from soulkeep.engines.embedders.minilm import shared_minilm
from soulkeep.errors import BadInput
from soulkeep.identity.text import require_note
from soulkeep.memory.entry import MAX_CONTENT_CHARACTERS, SomaticMarker
from soulkeep.memory.psyche import affect


def appraise(text: str, *, model: bool = True) -> SomaticMarker:
    """How an English text feels: `valence` from -1 to 1, `arousal` from 0 to 1, and a `label`.

    Offline, or with `model=False`, it judges by the wording alone.
    """
    if not isinstance(text, str):
        raise BadInput("Only text can be appraised.")
    if text.strip():
        require_note(text, "text", MAX_CONTENT_CHARACTERS)
    return affect.appraise(text, shared_minilm() if model else None)
