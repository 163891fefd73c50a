"""The `soul` program."""

import atexit
import gc
import sys


def main() -> None:
    # Most commands live for a moment. Collecting garbage among their imports, and again at exit,
    # would be a tenth of it.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Hooks run on every tool call, and cannot afford to load the rest of the command line.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from soulkeep.hosts.hook import respond

        sys.exit(respond(sys.argv[2:]))
    from soulkeep.cli.root import soul

    soul(prog_name="soul")


if __name__ == "__main__":
    main()
