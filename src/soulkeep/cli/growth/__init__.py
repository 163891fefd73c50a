"""Commands by which a soul learns, and by which its owner follows that."""

COMMANDS = {
    "Learning": {
        "correct": "corrections:correct",
        "directives": "directives:directives",
        "compress": "directives:compress",
        "digest": "digest:digest",
    },
}
