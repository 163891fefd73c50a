"""Which models an operator has chosen for a soul."""

from msgspec import Struct

from soulkeep.store.table import Table


class ModelSettings(Struct, frozen=True):
    """Its id is the soul's. It holds names only: keys stay in the environment."""

    id: str
    engine: str | None = None
    nli: bool = False
    """Whether the local NLI model screens the soul's proposals."""


MODEL_SETTINGS = Table("model_settings", ModelSettings)
