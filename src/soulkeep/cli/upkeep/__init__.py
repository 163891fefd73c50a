"""Commands that look after a store: its keys, its backups and its webhooks."""

COMMANDS = {
    "Looking after a store": {
        "webhook": "webhooks:webhook",
        "key": "keys:key",
        "backup": "copies:backup",
        "restore": "copies:restore",
        "move": "copies:move",
    }
}
