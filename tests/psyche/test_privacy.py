import asyncio
import tempfile
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from soulkeep.api import Interaction, Soul
from soulkeep.errors import NotAuthorized
from soulkeep.memory.access import Reader
from soulkeep.service.psyche import dreaming, insight, state

USERS = [None, "ana", "ben"]
AUDIENCES = st.tuples(st.sampled_from(USERS), st.sampled_from(["public", "bonded", "private"]))


async def plant(soul, word, **audience):
    """Put the word in a fact, an edge, episodes, a topic and a procedure."""
    await soul.observe(Interaction(f"I work at {word}"), **audience)
    for number, part in enumerate(
        ("valve leaks badly", "pump stalls at noon", "belt slips in rain")
    ):
        turn = Interaction(f"The {word} {part}{word}", f"Restart the {word} unit{number}{word}.")
        await soul.observe(turn, **audience)


async def all_that_is_told(soul, user):
    query = "work restart unit"
    graph = await soul.graph(user_id=user) if user else None
    told = [
        await soul.smart_recall(query, 50, user_id=user),
        await soul.context_for(query, max_memories=50, user_id=user),
        soul.last_retrieval,
        await soul.context(user_id=user).assemble(),
        await soul.context(user_id=user).grep("said"),
        await soul.context(user_id=user).expand("1-99"),
        soul.self_model,
        soul.skills,
        soul.to_system_prompt(),
    ]
    if graph:
        told += [graph.entities(), graph.edges(), graph.history(user), graph.history("User")]
        told += [await soul.reflect(user_id=user), await soul.memories(user_id=user, history=True)]
    return repr(told).lower()


@settings(max_examples=10)
@given(st.lists(AUDIENCES, min_size=2, max_size=4, unique=True))
def test_no_path_tells_a_user_what_is_private_or_anothers(audiences):
    async def scenario(home):
        async with await Soul.birth("Aria", home=home, embedder="none") as soul:
            words = dict(zip(("Zorvak", "Quillon", "Brintex", "Yavelo"), audiences, strict=False))
            for word, (user, visibility) in words.items():
                await plant(soul, word, user_id=user, visibility=visibility)
                if visibility != "private":
                    await soul.context(user_id=user).ingest("user", f"said {word}")
            assert (await soul.dream()).procedures
            for asker in USERS:
                told = await all_that_is_told(soul, asker)
                for word, (user, visibility) in words.items():
                    allowed = visibility != "private" and user in (None, asker)
                    assert (word.lower() in told) is allowed, (word, asker)

    with tempfile.TemporaryDirectory() as home:
        asyncio.run(scenario(home))


@pytest.mark.anyio
async def test_an_agent_has_none_of_the_owners_powers(soul, keep):
    for operation in (insight.graph, insight.reflect, insight.inspect, dreaming.dream):
        with pytest.raises(NotAuthorized):
            operation(keep, soul.id, Reader.owner())
    for switch in (state.set_retired, state.set_observes_hooks):
        with pytest.raises(NotAuthorized):
            switch(keep, soul.id, True)


@pytest.mark.anyio
@pytest.mark.parametrize("way", ["entity", "user", "date", "query", "id"])
async def test_erased_text_is_in_no_byte_and_the_journal_still_verifies(
    soul, clock, home, shell, way
):
    await plant(soul, "Zorvak", user_id="u-7731")
    await soul.context(user_id="u-7731").ingest("user", "I work at Zorvak")
    assert (await soul.dream()).procedures
    clock.advance(days=2)
    kept = await soul.remember("Ben works at Fiat")
    match way:
        case "entity":
            await soul.forget_entity("Zorvak")
        case "user":
            await soul.forget_user("u-7731")
        case "date":
            await soul.forget_before(clock() - timedelta(days=1))
        case "query":
            assert not (await soul.forget("zorvak")).erased
            assert soul.memory_count > 1
            await soul.forget("zorvak", confirm=True)
        case "id":
            for episode in await soul.memories(tier="episodic"):
                assert await soul.forget_by_id(episode.id)
    everything = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).lower()
    assert b"zorvak" not in everything
    assert (b"u-7731" in everything) is (way != "user")
    assert [memory.id for memory in await soul.memories(history=True)] == [kept]
    assert [edge.target for edge in (await soul.graph()).edges()] == ["Fiat"]
    shell("verify")


@pytest.mark.anyio
async def test_erased_text_is_in_no_byte_of_the_turn_that_stated_a_fact(soul, tell, home):
    said = "I'm allergic to kumquats and I live in Oslo"
    await soul.context().ingest("user", said)
    allergy, _ = (await tell(said)).facts
    await soul.forget_by_id(allergy)
    assert [memory.content for memory in await soul.memories()] == ["User lives in Oslo"]
    assert not any(b"kumquat" in file.read_bytes() for file in home.rglob("*") if file.is_file())
