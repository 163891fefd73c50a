"""Which hosts each workspace has been injected into."""

from msgspec import Struct

from soulkeep.store.table import Table


class Setup(Struct, frozen=True):
    """Enough to write the same entries again. The paths are on the workspace's machine."""

    host: str
    user_settings: str
    program: str
    home: str


class Installation(Struct, frozen=True):
    id: str
    soul: str
    root: str
    setup: Setup

    @property
    def host(self) -> str:
        return self.setup.host


INSTALLATIONS = Table("installations", Installation, "soul", "host", "root")
