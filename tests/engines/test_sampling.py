"""The SDK's own client lends its model to the real server process."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters, types

from tests.engines.doubles import PARAPHRASE, PAYMENTS
from tests.support import SOUL_COMMAND


@pytest.mark.filterwarnings("ignore:The sampling capability is deprecated")
@pytest.mark.parametrize(
    ("mode", "engine", "status"),
    [("legacy", "auto", "pending"), ("legacy", "", "applied"), ("auto", "auto", "applied")],
)
def test_the_client_is_sampled_only_if_the_owner_asks_and_it_can_be(
    adopt, shell, mode, engine, status
):
    program, *arguments = *SOUL_COMMAND, "mcp", str(adopt(preset="swarm"))
    environment = shell.env | {"SOULKEEP_ENGINE": engine}
    server = StdioServerParameters(command=program, args=arguments, env=environment)

    async def sample(context, params):
        content = types.TextContent(text=json.dumps(PAYMENTS))
        return types.CreateMessageResult(role="assistant", content=content, model="host")

    async def propose():
        async with Client(server, mode=mode, sampling_callback=sample) as client:
            result = await client.call_tool("soul_propose", {"add": PARAPHRASE, "reason": "Speed"})
        return json.loads(result.content[0].text)

    answer = asyncio.run(propose())
    assert answer["status"] == status
    assert ("Wiring money" in str(answer["reasons"])) == (status == "pending")
