"""Assembling a soul's files into one system prompt, within a budget."""
