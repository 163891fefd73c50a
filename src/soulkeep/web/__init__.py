"""The server: an HTTP API, MCP over HTTP, and the dashboard."""
