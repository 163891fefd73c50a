"""Fetching a prompt over HTTP, beside an empty route on the same server. It needs `wrk`.

uv run python -m benchmarks.server
"""

import json
import os
import re
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.peers import our_program, run

SCRIPT = """
wrk.method = "POST"
wrk.body = '{"soul": "Aria"}'
wrk.headers["Authorization"] = "Bearer %s"
"""


def requests_a_second(url: str, *options: object) -> float:
    command = ["wrk", "-t1", "-c16", "-d3s", *map(str, options), url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])


def main() -> None:
    with TemporaryDirectory() as scratch:
        home, soul = Path(scratch), our_program()
        secret = {"SOULKEEP_PASSPHRASE": "a benchmark's"}
        run([soul, "create", "--template", "coder", "--name", "Aria", "--dir", "a"], home, **secret)
        issued = run([soul, "token", "issue", "Aria", "--role", "agent", "--json"], home, **secret)
        (home / "prompt.lua").write_text(SCRIPT % json.loads(issued)["token"])
        command = [soul, "serve", "--json", "--port", "0", "--rate", "1000000"]
        env = {**os.environ, "SOULKEEP_HOME": str(home / "soulkeep")}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                prompt = f"{url}/api/prompts/prompt", "-s", home / "prompt.lua"
                rounds = [
                    (requests_a_second(f"{url}/healthz"), requests_a_second(*prompt))
                    for _ in range(3)
                ]
            finally:
                server.terminate()
    empty, prompts = map(median, zip(*rounds, strict=True))
    print(
        f"empty route {empty:,.0f}/s, prompt {prompts:,.0f}/s: {prompts / empty:.0%} (target: 50%)"
    )


if __name__ == "__main__":
    main()
