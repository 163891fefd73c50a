"""Which files a tool call would write, and the text that would result."""
