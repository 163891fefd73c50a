"""Commands that connect a soul to the program that runs its agent."""

COMMANDS = {
    "Hosts": {
        "inject": "inject:inject",
        "doctor": "doctor:doctor",
        "hook": "hook:hook",
    },
}
