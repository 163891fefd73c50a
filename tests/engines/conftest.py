import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """No test can reach a provider, or pick up the developer's keys."""
    providers = ("ANTHROPIC_", "OPENAI_", "OLLAMA_", "LITELLM_", "LLAMA_")
    for name in [name for name in os.environ if name.startswith(providers)]:
        monkeypatch.delenv(name)


class Provider(ThreadingHTTPServer):
    """A loopback server that gives its `replies` in turn, and then repeats the last."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []
        self.requests = []
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
        if reply is None:
            server.closing.wait()
            return
        status, body = reply
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    """A reply is a status and a body, or None for one that never comes."""
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
