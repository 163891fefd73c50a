"""The MCP server, which holds an agent's authority and no more."""
