"""Commands that equip an agent: its template, its prompt, its coaching and its MCP server."""

COMMANDS = {
    "Running an agent": {
        "template": "templates:template",
        "create": "templates:create",
        "prompt": "prompt:prompt",
        "briefing": "coaching:briefing",
        "coach": "coaching:coach",
        "ack": "coaching:ack",
        "mcp": "mcp:mcp",
    },
}
