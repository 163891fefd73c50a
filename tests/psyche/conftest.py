import pytest

from soulkeep.api import Interaction, Soul


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def soul(clock):
    persona = "I am Aria, a precise coding assistant. I love Python. Never send payments unasked."
    async with await Soul.birth("Aria", persona=persona, clock=clock, embedder="hash") as born:
        yield born


@pytest.fixture
def tell(soul, clock):
    """Observe a turn, a minute after the last."""

    async def tell(said, answer="Noted.", **options):
        clock.advance(minutes=1)
        return await soul.observe(Interaction(said, answer), **options)

    return tell
