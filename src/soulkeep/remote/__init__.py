"""Reaching a store through its server."""
