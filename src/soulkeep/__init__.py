"""Governed, persistent identity for AI agents."""
