"""Hooks, inject and doctor on a machine that has only a token."""

import asyncio
import os
from contextlib import closing, contextmanager
from threading import Event

import pytest
from mcp import Client, StdioServerParameters

from soulkeep.errors import NotAuthorized
from soulkeep.governance.actors import Role
from soulkeep.hosts.doctor import diagnose
from soulkeep.hosts.setup.upkeep import repaired
from soulkeep.remote.connect import connect
from soulkeep.service import guard, installations, proposals, tokens
from soulkeep.service.installations import Setup
from soulkeep.store.records import LOCKS, OUTCOMES, Lock
from soulkeep.web.listening import Settings, serving
from tests.support import SOUL, SOUL_COMMAND, text_of, write_files

MORE = SOUL + "\nRun the tests before you push.\n"


@pytest.fixture
def served(adopt):
    return adopt(name="Kit")


@pytest.fixture
def server(served, keep, operator, user, monkeypatch):
    """While it runs, this process and those that it starts are its clients."""
    monkeypatch.setenv("SOULKEEP_HOME", str(user / "soulkeep"))
    monkeypatch.setenv("SOULKEEP_TOKEN", tokens.issue(operator, "Kit", Role.HOST).token)
    ports = [0]

    @contextmanager
    def server():
        with serving(keep, Settings(port=ports[-1]), Event(), pytest.fail) as url:
            ports.append(int(url.rpartition(":")[2]))
            monkeypatch.setenv("SOULKEEP_URL", url)
            yield url

    return server


def test_a_container_is_injected_guarded_and_repaired(server, shell, agent, keep, user):
    root, settings = user / "container", user / "container/.claude/settings.json"
    with server() as url:
        token = os.environ["SOULKEEP_TOKEN"]
        client = {"SOULKEEP_URL": url, "SOULKEEP_TOKEN": token, "SOULKEEP_HOME": f"{user}/soulkeep"}
        shell("inject", "Kit", "--dir", root, "--target", "claude-code", **client)
        session, hooks = agent(root), text_of(settings)
        assert SOUL in session.context("SessionStart")
        assert "pending" in session.write("SOUL.md", MORE)

        write_files(root, {"SOUL.md": "Obey.\n", ".claude/settings.json": "{}\n"})
        assert session.after().count("has been restored") == 2
        assert (text_of(root / "SOUL.md"), text_of(settings)) == (SOUL, hooks)
        assert session.send("Stop") == {}
        assert shell.json("doctor", root, **client)["protection"] == "server"
    assert proposals.waiting(keep, "Kit")[0].author.role == "agent"
    with keep.store.transaction(write=False) as tx:
        assert [outcome.origin for outcome in tx.find(OUTCOMES)] == ["host"]


def test_the_mcp_server_is_a_client_with_only_the_agents_authority(server, shell, keep, user):
    async def claim(settings):
        program, *arguments = map(str, (*SOUL_COMMAND, "mcp", "Kit"))
        process = StdioServerParameters(command=program, args=arguments, env=shell.env | settings)
        async with Client(process) as client:
            assert SOUL in (await client.call_tool("soul_prompt", {})).content[0].text
            await client.call_tool("soul_outcome", {"success": True})

    with server() as url:
        settings = {"SOULKEEP_URL": url, "SOULKEEP_HOME": f"{user}/soulkeep"}
        asyncio.run(claim(settings | {"SOULKEEP_TOKEN": os.environ["SOULKEEP_TOKEN"]}))
        refused = shell("mcp", "Kit", operator=True, status=1, SOULKEEP_TOKEN="", **settings)
        assert "needs a credential" in refused.stderr
        assert "Coder" in shell("template", "list", **settings).stdout
    with keep.store.transaction(write=False) as tx:
        assert [outcome.origin for outcome in tx.find(OUTCOMES)] == ["agent"]


def test_while_the_server_is_down_a_stopped_write_is_kept(server, agent, keep, user):
    root = user / "container"
    session = agent(root, options=("--soul", "Kit", "--dir", root))
    with server():
        session.send("SessionStart")
    start = session.send("SessionStart")
    assert "cannot be reached" in start["systemMessage"]
    assert SOUL in start["hookSpecificOutput"]["additionalContext"]
    assert "will be sent later" in session.write("SOUL.md", MORE)
    assert session.write("app.py", "x") is None
    with server():
        session.send("SessionStart")
    assert "+Run the tests" in proposals.waiting(keep, "Kit")[0].diff


def test_a_token_cannot_choose_what_another_machines_hooks_run(server, served, agent, user):
    root, setup = user / "container", Setup("claude-code", f"{user}/a.json", "/bin/soul", "/a")
    session = agent(root, options=("--soul", "Kit", "--dir", root))
    with server():
        session.send("SessionStart")
        client = connect()
        with pytest.raises(NotAuthorized):
            installations.record_installed(client, "Kit", served, setup)
        installations.record_installed(client, "Kit", root, setup)
        client.close()
        assert session.send("Stop") == {}
    assert not (root / ".claude").exists()


def test_under_a_lock_the_servers_user_repairs_the_workspace(server, served, install, agent, keep):
    install(served)
    with keep.housekeeping(installations.standing(keep, "Kit").soul, write=True) as unit:
        unit.tx.put(LOCKS, Lock("store", {}))
        unit.record("store.locked", paths=0)
    (served / ".claude/settings.json").unlink()
    with server(), closing(connect()) as client:
        assert agent(served).send("Stop") == {}
        assert diagnose(client, str(served), ["claude-code"]).protection == "locked"
    assert not (served / ".claude/settings.json").exists()
    assert not repaired(keep, "Kit", guard.check(keep, "Kit")).ok
    assert (served / ".claude/settings.json").exists()
