import pytest

from soulkeep.service import adoption, approvals

pytestmark = pytest.mark.anyio

SLOW_QUERIES = {
    "The orders query times out at checkout": "Add an index on customer_id.",
    "Our reporting query scans ninety million rows": "Add a partial index for open invoices.",
    "This search query got slow after the migration": "Add an index.",
}
CHORES = "garden taxes violin passport wedding roof kayak thesis mortgage puppy visa boiler"


async def test_repeated_advice_becomes_one_procedure(soul, tell):
    for said, answer in SLOW_QUERIES.items():
        await tell(said, answer)
    assert (await soul.dream(dry_run=True)).procedures == ["On index, query: Add an index."]
    assert await soul.memories(tier="procedural") == []
    assert (await soul.dream()).topics[0].episodes == 3
    assert (await soul.dream()).procedures == []
    (procedure,) = await soul.memories(tier="procedural")
    assert set(procedure.sources) == {m.id for m in await soul.memories(tier="episodic")}


async def test_the_graph_is_tidied_and_no_memory_goes(soul, clock):
    for text in ("Ana works at Acme", "Ben works at Acme", "Cy works at Acme Inc", "we met Zed"):
        await soul.remember(text)
    assert (await soul.graph()).shortest_path("Ana", "Cy") is None
    clock.advance(days=31)
    tidied = (await soul.dream()).graph
    assert (tidied.merged, tidied.pruned, soul.memory_count) == (1, 1, 4)
    assert (await soul.graph()).shortest_path("Ana", "Cy") == ["Ana", "Acme", "Cy"]


async def test_personality_drift_is_only_proposed_and_only_once(soul, tell, operator):
    for n, chore in enumerate(CHORES.split()):
        await tell(f"Thank you, I appreciate it! The {chore} form{n} for {n + 100} went well.")
    dreamed = await soul.dream()
    assert (dreamed.proposal.status, dreamed.proposal.layer) == ("pending", "trait")
    assert soul.personality.ocean["agreeableness"] == 0.5
    assert (await soul.dream()).proposal is None
    adoption.claim(operator, soul.id)
    approvals.approve(operator, dreamed.proposal.id)
    assert soul.personality.ocean["agreeableness"] == 0.52
