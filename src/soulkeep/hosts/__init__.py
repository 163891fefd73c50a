"""Integrations with the programs that run agents."""
