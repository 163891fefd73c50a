"""Which hosts each workspace has been injected into."""

from msgspec import Struct

from soulkeep.store.table import Table


class Installation(Struct, frozen=True, kw_only=True):
    """Enough to write the same entries again, whatever the environment of the one who repairs."""

    id: str
    soul: str
    host: str
    root: str
    user_settings: str
    program: str


INSTALLATIONS = Table("installations", Installation, "soul", "host", "root")
