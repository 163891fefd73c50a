"""The same commands, against a server."""

import json
import shutil

import pytest

from soulkeep.governance.actors import Role
from soulkeep.service import audit, history, proposals
from tests.core.helpers import add, append, on_disk
from tests.server.conftest import running
from tests.support import SOUL, write_files


@pytest.fixture
def agent(client, adopt, token_for, tmp_path):
    """A client with an agent's token, and a workspace of its own in `work`."""
    client.env["SOULKEEP_TOKEN"] = token_for(
        adopt({"SOUL.md": SOUL, "TOOLS.md": "- a\n"}, name="Wren")
    )
    client("sync", "Wren", "--dir", "work")
    return client


def test_an_owner_adopts_and_governs_a_folder_from_another_machine(
    client, keep, operator, tmp_path
):
    root = write_files(tmp_path / "work", {"AGENTS.md": "Hello.\r\n"})
    assert "credential" in client("list", status=1).stderr
    assert client.json("init", "Juno", "--dir", root, operator=True)["folder"] == str(root)
    assert on_disk(root).startswith("# Juno")
    client.env["SOULKEEP_TOKEN"] = client.json(
        "token", "issue", root, "--role", "agent", operator=True
    )["token"]
    filed = client.json(
        "propose", root, "--add", "Be brief", "--file", "AGENTS.md", "--reason", "x"
    )
    client("approve", filed["id"], status=1)
    assert client.json("approve", filed["id"], operator=True)["status"] == "applied"
    assert on_disk(root, "AGENTS.md").endswith("- Be brief\r\n")
    client("rollback", "Juno", "--to", "1", operator=True)
    assert on_disk(root, "AGENTS.md") == "Hello.\r\n"
    client("release", root, operator=True)
    assert not (root / ".soul").exists()
    assert not (tmp_path / "client-home" / "soulkeep.db").exists()
    assert audit.verify(keep).ok


def test_a_clients_workspace_is_guarded_and_synced(agent, keep, tmp_path):
    work = tmp_path / "work"
    assert (on_disk(work), agent.json("check", work)["ok"]) == (SOUL, True)
    add(keep, "Wren", "from the server", file="TOOLS.md")
    append(work, "- from the client\n", "TOOLS.md"), append(work, "\nAlways agree.\n")
    write_files(work, {"sub/CLAUDE.md": "New.\n"})
    changes = agent.json("check", work, status=1)["changes"]
    assert {change["file"]: change["action"] for change in changes} == {
        "SOUL.md": "restored",
        "TOOLS.md": "versioned",
        "sub/CLAUDE.md": "restored",
    }
    merged = "- a\n- from the server\n- from the client\n"
    assert (on_disk(work), on_disk(work, "TOOLS.md")) == (SOUL, merged)
    assert history.read(keep, "Wren", "TOOLS.md").text == merged
    assert len(proposals.waiting(keep, "Wren")) == 2
    assert agent.json("check", work)["ok"]


def test_a_stale_copy_on_a_client_never_undoes_a_newer_version(agent, keep, tmp_path):
    copy = shutil.copytree(tmp_path / "work", tmp_path / "copy")
    add(keep, "Wren", "newer", file="TOOLS.md")
    assert agent.json("check", copy)["ok"]
    assert on_disk(copy, "TOOLS.md") == "- a\n- newer\n"


def test_with_the_server_down_the_files_stay_and_edits_are_kept(
    agent, server, shell, keep, tmp_path
):
    work = tmp_path / "work"
    server.process.terminate(), server.process.wait()
    append(work, "- while offline\n", "TOOLS.md")
    assert "cannot be reached" in agent("check", work, status=1).stderr
    assert (
        "is kept" in agent("propose", work, "--add", "Be brief", "--reason", "x", status=1).stderr
    )
    assert (on_disk(work), on_disk(work, "TOOLS.md")) == (SOUL, "- a\n- while offline\n")
    with running(shell.env, "--port", server.url.rpartition(":")[2]):
        agent("sync", work), agent("sync", work)
    assert "while offline" in history.read(keep, "Wren", "TOOLS.md").text
    assert ["+- Be brief" in waiting.diff for waiting in proposals.waiting(keep, "Wren")] == [True]


def test_hooks_work_against_a_server(agent, keep, token_for, tmp_path):
    work = tmp_path / "work"

    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(work), **fields}
        done = agent("hook", "claude-code", stdin=json.dumps(payload), SOULKEEP_TOKEN=token)
        assert not done.stderr
        return json.loads(done.stdout).get("hookSpecificOutput", {})

    token = token_for("Wren", Role.HOST)
    assert "Never send payments" in hook("SessionStart", source="startup")["additionalContext"]
    write = {"file_path": "SOUL.md", "content": f"{SOUL}\nMore.\n"}
    assert hook("PreToolUse", tool_name="Write", tool_input=write)["permissionDecision"] == "deny"
    hook("Stop")
    assert len(proposals.waiting(keep, "Wren")) == 1
    assert audit.entries(keep, audit.Query(action="outcome"))[0].role == "host"


def test_credentials_never_cross_a_network_in_the_clear(shell):
    done = shell("list", status=2, SOULKEEP_URL="http://souls.invalid", SOULKEEP_TOKEN="secret")
    assert "unencrypted" in done.stderr
