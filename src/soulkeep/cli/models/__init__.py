"""Commands that choose a soul's models, and put them to work."""

COMMANDS = {
    "Language models": {
        "engine": "commands:engine",
        "screen": "commands:screen",
        "judge": "commands:judge",
        "reconcile": "commands:reconcile",
    },
}
