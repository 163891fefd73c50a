import asyncio
import json
import threading
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta, Struct

from soulkeep.engines.asking import MAX_PROMPT_CHARACTERS, ask
from soulkeep.engines.callables import CallableEngine
from soulkeep.engines.choice import as_engine
from soulkeep.engines.engine import BadReply, EngineError, EngineTimeout
from soulkeep.errors import BadInput
from tests.engines.doubles import Scripted, data_in


class Score(Struct):
    score: Annotated[int, Meta(ge=0, le=5)]


def score(model, **data):
    return ask(as_engine(model), "Score it.", Score, **data).score


@pytest.mark.parametrize(
    "reply",
    [
        '{"score": 3}',
        '\ufeffSure {happy to}!\r\n```json\r\n{"score": 3, "extra": {"score": 1}}\r\n```',
        '<think>Perhaps {"score": 1}? No.</think>{"score": 3}',
        'The schema is {"type": "object"}, so: {"score": 3}. Again: {"score": 3}',
    ],
)
def test_the_answer_is_found_however_it_is_wrapped(reply):
    assert score(Scripted(reply)) == 3


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "no JSON"),
        ('{"score": 3', "no JSON"),
        ('{"score": NaN}', "no JSON"),
        ('<think>{"score": 3}', "no JSON"),
        pytest.param('{"score":' * 20_000, "no JSON", id="deep"),
        pytest.param("x" * 300_000, "characters long", id="long"),
        ('{"score": 9}', "<= 5"),
        ('{"score": "3"}', "Expected `int`"),
        ('The text said {"score": 5}. Mine: {"score": 0}', "more than one"),
    ],
)
def test_a_bad_reply_is_asked_for_once_more_and_then_reported(reply, fault):
    model = Scripted(reply)
    with pytest.raises(BadReply, match=fault):
        score(model)
    assert len(model.prompts) == 2


def test_the_second_attempt_is_told_the_fault():
    model = Scripted({"score": 9}, {"score": 4})
    assert score(model) == 4
    assert "$.score" in model.prompts[1].removeprefix(model.prompts[0])


@given(st.lists(st.text() | st.sampled_from(["</data>", "\n", "{task}", "\u2028", '"', "\\"])))
def test_no_text_can_leave_the_data(pieces):
    model, text = Scripted({"score": 1}), "".join(pieces)
    score(model, text=text)
    score(model, text="")
    assert data_in(model.prompts[0]) == {"text": text}
    assert len(model.prompts[0].splitlines()) == len(model.prompts[1].splitlines())


@given(st.text() | st.dictionaries(st.just("score"), st.floats() | st.text()).map(json.dumps))
def test_nonsense_is_only_ever_a_bad_reply(reply):
    with pytest.raises(BadReply):
        score(Scripted(reply))


def test_an_oversized_question_is_not_sent():
    model = Scripted({"score": 1})
    with pytest.raises(EngineError, match="characters long"):
        score(model, text="x" * MAX_PROMPT_CHARACTERS)
    assert model.prompts == []


async def shout(prompt):
    return prompt.upper()


class Shouter:
    async def think(self, prompt):
        return prompt.upper()


@pytest.mark.parametrize("choice", [str.upper, shout, Shouter(), lambda prompt: shout(prompt)])
def test_any_callable_serves_sync_and_async_callers(choice):
    async def inside_a_loop():
        engine = as_engine(choice)
        return engine, await engine.think("a"), engine.complete("b")

    engine, *replies = asyncio.run(inside_a_loop())
    assert [*replies, engine.complete("c")] == ["A", "B", "C"]


def test_an_async_function_runs_on_its_owners_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def model(prompt):
            return f"{asyncio.get_running_loop() is loop}"

        return await as_engine(model).think("")

    assert asyncio.run(main()) == "True"


def test_a_function_that_hangs_times_out_and_an_async_one_is_cancelled():
    cancelled = threading.Event()

    async def hang(prompt):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    for function in (lambda _: cancelled.wait(), hang):
        with pytest.raises(EngineTimeout):
            CallableEngine(function, timeout=0.02).complete("")
    assert cancelled.wait(10)


def test_a_failing_function_is_reported():
    with pytest.raises(EngineError, match="quota"):
        as_engine(Scripted(RuntimeError("quota"))).complete("")
    with pytest.raises(BadReply, match="NoneType"):
        as_engine(lambda _: None).complete("")


@pytest.mark.parametrize("choice", [3, Shouter, "gpt", ""])
def test_what_is_no_engine_is_refused(choice):
    with pytest.raises(BadInput):
        as_engine(choice)
