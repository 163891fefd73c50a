import asyncio

from soulkeep.api.soul import Soul
from soulkeep.memory.interaction import Interaction
from tests.engines.doubles import Scripted, data_in

SAID = "Ich arbeite jetzt bei Contoso. Mein Boot liegt in Kiel."
FEELING = {"valence": 0.8, "arousal": 0.7, "label": "excitement"}
FACTS = [
    {"fact": "User works at Contoso", "quote": "arbeite jetzt bei Contoso"},
    {"fact": "The boat of the user lies in Kiel", "quote": "mein Boot liegt in Kiel"},
    {"fact": "User is a pilot", "quote": "I fly planes"},
]


def with_soul(scenario, engine=None):
    async def run():
        async with await Soul.birth("Aria", engine=engine, embedder="none") as soul:
            await scenario(soul)

    asyncio.run(run())


def test_an_engine_adds_only_grounded_facts_once_and_they_correct_older_ones():
    async def scenario(soul):
        await soul.observe(Interaction("I work at Northwind."))
        soul.set_engine(Scripted({"feeling": FEELING, "facts": FACTS}))
        seen = await soul.observe(Interaction(SAID))
        assert seen.somatic.label == "excitement"
        assert (await soul.observe(Interaction(SAID))).facts == {}
        facts = [memory.content for memory in await soul.memories(tier="semantic")]
        assert facts == [each["fact"] for each in FACTS[:2]]
        await soul.forget_by_id(seen.episode)
        assert not any("Kiel" in m.content for m in await soul.memories(tier="semantic"))

    with_soul(scenario)


def test_a_failing_engine_is_reported_and_the_turn_is_kept():
    async def scenario(soul):
        seen = await soul.observe(Interaction("I work at Northwind."))
        assert list(seen.facts.values()) == ["User works at Northwind"]
        assert "quota" in seen.notice
        assert await soul.smart_recall("Northwind") == await soul.recall("Northwind", 5)
        await soul.smart_recall("Northwind")
        assert "quota" in soul.last_retrieval.notice

    with_soul(scenario, Scripted(RuntimeError("quota")))


def test_private_turns_reach_no_engine_and_outside_text_gives_no_facts():
    model = Scripted({"feeling": FEELING, "facts": FACTS})

    async def scenario(soul):
        await soul.observe(Interaction(SAID), visibility="private")
        assert model.prompts == []
        assert (await soul.observe(Interaction(SAID), from_outside=True)).facts == {}

    with_soul(scenario, model)


def test_the_engine_reranks_what_the_reader_may_see():
    shown = []

    async def last_first(prompt):
        shown.extend(memory["text"] for memory in data_in(prompt)["memories"].values())
        return f'{{"numbers": [{len(shown)}, {len(shown)}]}}'

    async def scenario(soul):
        for place in ("Kiel", "Oslo", "Riga", "Cork"):
            await soul.remember(f"The boat called at {place}")
        await soul.remember("The boat key is under the mat", visibility="private")
        await soul.remember("The boat is for sale", user_id="ana")
        hits = await soul.smart_recall("boat", 2)
        assert len(shown) == 4
        assert [hit.content for hit in hits] == [shown[-1], shown[0]]
        assert soul.last_retrieval.promoted == [hits[0].id]

    with_soul(scenario, last_first)


def test_summaries_are_written_once_and_never_break_the_budget():
    calls, words = [], ["They planned the move."]

    def model(prompt):
        calls.append(blocks := data_in(prompt)["blocks"])
        return Scripted({"summaries": words * len(blocks)}).think(prompt)

    async def scenario(soul):
        for name in ("short", "long"):
            for number in range(40):
                await soul.context(name).ingest("user", f"Box {number} goes upstairs. " * 6)
        windows = [await soul.context("short").assemble(600) for _ in range(2)]
        assert "They planned the move." in windows[1].text and len(calls) == 1
        words[0] = "Far too wordy. " * 500
        window = await soul.context("long").assemble(600)
        assert "wordy" not in window.text and window.tokens <= 600
        words[0] = ""
        await soul.context("long").ingest("user", "Done. " * 200)
        assert "only extracts" in (await soul.context("long").assemble(900)).notice

    with_soul(scenario, model)
