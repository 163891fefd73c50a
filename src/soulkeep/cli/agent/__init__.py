"""Commands that equip an agent: its template, its prompt, its coaching and its MCP server."""

COMMANDS = {
    "Running an agent": {
        "prompt": "prompt:prompt",
        "briefing": "coaching:briefing",
        "coach": "coaching:coach",
        "ack": "coaching:ack",
        "mcp": "mcp:mcp",
    },
}
