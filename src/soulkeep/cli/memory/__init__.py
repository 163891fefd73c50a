"""Commands that store, find, correct and erase memories."""

COMMANDS = {
    "Memory": {
        "remember": "storing:remember",
        "recall": "finding:recall",
        "supersede": "storing:supersede",
        "forget": "forgetting:forget",
        "embedder": "finding:embedder",
    },
}
