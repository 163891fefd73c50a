"""The adapters against llama.cpp's server. The tiny model tests only the protocol."""

import importlib.util
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from soulkeep.engines.adapters import AnthropicEngine, LiteLLMEngine, OpenAIEngine
from soulkeep.engines.engine import BadReply, EngineError

PLACE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "soulkeep-tests"
SERVER, MODEL = PLACE / "llama/bin/llama-server", PLACE / "model.gguf"
KEY = "key-for-a-test-0123"
ADAPTERS = {
    "openai": (OpenAIEngine, "small", "/v1"),
    "anthropic": (AnthropicEngine, "small", ""),
    "litellm": (LiteLLMEngine, "openai/small", "/v1"),
}

pytestmark = pytest.mark.skipif(
    not (SERVER.exists() and MODEL.exists()),
    reason="llama.cpp and its model are not here: see .ci/install-llama",
)


@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --offline --no-ui --api-key {KEY}"
    command = [SERVER, "-m", MODEL, *f"{options} -c 512 -np 1 -t 1 --temp 0".split()]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env={}, stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_healthy(url):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.1)
            yield url
        finally:
            process.kill()


def _is_healthy(url):
    with suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
        return True
    return False


@pytest.fixture(params=ADAPTERS)
def connect(request, server):
    if importlib.util.find_spec(request.param) is None:
        pytest.skip(f"the [{request.param}] extra is not installed")
    adapter, model, path = ADAPTERS[request.param]
    return lambda **options: adapter(model, base_url=server + path, **{"api_key": KEY, **options})


def test_the_model_answers(connect):
    assert "Paris" in connect().complete("What is the capital of France? Answer in one word.")


def test_the_token_limit_is_honoured_and_reported(connect):
    with pytest.raises(BadReply, match="stopped early"):
        connect(max_tokens=2).complete("Tell me a long story.")


def test_a_prompt_past_the_context_is_reported(connect):
    with pytest.raises(EngineError, match="context"):
        connect().complete("word " * 2_000)


def test_a_wrong_key_is_reported(connect):
    with pytest.raises(EngineError, match="AuthenticationError"):
        connect(api_key="wrong").complete("Hi")
