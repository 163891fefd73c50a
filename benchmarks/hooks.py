"""How long hooks take, beside the start of a bare Python and soul-protocol's `soul status`.

uv run python -m benchmarks.hooks
"""

import json
import shlex
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import our_program, peer_programs, run, side_by_side

ROUNDS = 40
BARE, PEER = "bare Python", "soul-protocol's soul status"
TARGETS = {
    "before a shell command": (BARE, 5),
    "before an unrelated write": (BARE, 5),
    "after an unrelated write": (BARE, 5),
    "session start": (PEER, 0.25),
    "session start, notes cut to fit": (PEER, 0.25),
}


def injected(home: Path, name: str, notes: int) -> partial[str]:
    """A new soul with this many lines of notes, and the command that Claude Code would run."""
    soul, root = our_program(), home / name
    root.mkdir()
    lines = (f"- Service {n} restarts on Mondays.\n" for n in range(notes))
    (root / "TOOLS.md").write_text("".join(lines))
    run([soul, "init", name, "--dir", root], home, SOULKEEP_PASSPHRASE="only for this benchmark")
    run([soul, "inject", root, "--target", "claude-code"], home)
    settings = json.loads((root / ".claude" / "settings.json").read_text())
    return partial(call, shlex.split(settings["hooks"]["Stop"][0]["hooks"][0]["command"]), root)


def call(command: list[str], root: Path, event: str, **fields: object) -> str:
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(root), **fields}
    answer = run(command, root.parent, json.dumps(payload))
    if "Soulkeep failed" in answer:
        sys.exit(answer)
    return answer


def writing(path: str) -> dict[str, object]:
    return {"tool_name": "Write", "tool_input": {"file_path": path, "content": "# Draft\n"}}


def main() -> None:
    with TemporaryDirectory() as folder:
        home, peer = Path(folder), peer_programs() / "soul"
        hook, crowded = injected(home, "Aria", notes=30), injected(home, "Kit", notes=400)
        run([peer, "birth", "Aria", "--output", home / "aria.soul"], home)
        shell = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
        tasks = {
            BARE: partial(run, [sys.executable, "-c", "pass"], home),
            PEER: partial(run, [peer, "status", home / "aria.soul"], home),
            "before a shell command": partial(hook, "PreToolUse", **shell),
            "before an unrelated write": partial(hook, "PreToolUse", **writing("app.py")),
            "after an unrelated write": partial(hook, "PostToolUse", **writing("app.py")),
            "session start": partial(hook, "SessionStart"),
            "session start, notes cut to fit": partial(crowded, "SessionStart"),
            "a prompt": partial(hook, "UserPromptSubmit", prompt="Hello"),
            "a denied write": partial(hook, "PreToolUse", **writing("SOUL.md")),
            "end of turn": partial(hook, "Stop"),
        }
        times = side_by_side(tasks, ROUNDS)
    for name, seconds in times.items():
        verdict = ""
        if name in TARGETS:
            other, most = TARGETS[name]
            ratio = seconds / times[other]
            verdict = (
                f"{ratio:.2f} x {other}, at most {most}: {'met' if ratio <= most else 'MISSED'}"
            )
        print(f"{name:32} {seconds * 1000:6.0f} ms  {verdict}")


if __name__ == "__main__":
    main()
