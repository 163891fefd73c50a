import json
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from soulkeep.governance.actors import Role
from soulkeep.service import tokens
from tests.support import SOUL_COMMAND, Shell


@pytest.fixture
def clock(clock):
    """The server is another process, on the real time."""
    clock.now = datetime.now(UTC)
    return clock


class Server:
    def __init__(self, process):
        self.process = process
        self.url = json.loads(process.stdout.readline())["url"]

    def request(self, method, path, body=None, token=None, **headers):
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"authorization": f"Bearer {token}"} if token else {}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, data, headers)
        response = connection.getresponse()
        response.body = response.read().decode()
        connection.close()
        return response

    def call(self, name, token, **arguments):
        response = self.request("POST", f"/api/{name}", arguments, token)
        assert response.status == 200, response.body
        return json.loads(response.body)


@contextmanager
def running(env, *options, **popen):
    command = [*SOUL_COMMAND, "serve", "--json", *(options or ("--port", "0"))]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, **popen) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


@pytest.fixture
def server(shell, keep):
    with running(shell.env) as started:
        yield started


@pytest.fixture
def token_for(operator):
    def token_for(soul, role=Role.AGENT, **terms):
        return tokens.issue(operator, str(soul), role, **terms).token

    return token_for


@pytest.fixture
def client(server, tmp_path):
    """The `soul` program on a machine that has no store."""
    remote = Shell(tmp_path / "client-home", tmp_path)
    remote.env = {k: v for k, v in remote.env.items() if k != "SOULKEEP_DB"}
    remote.env["SOULKEEP_URL"] = server.url
    return remote
