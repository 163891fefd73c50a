"""The `soul` command: parse, call one operation, render."""
