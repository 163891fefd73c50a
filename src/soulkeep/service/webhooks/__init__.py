"""Telling owners, in their chat tool, what needs them."""
