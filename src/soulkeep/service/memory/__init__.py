"""Storing, recalling and erasing memories."""
