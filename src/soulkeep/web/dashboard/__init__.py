"""The operator's dashboard: server-rendered pages and plain forms."""
