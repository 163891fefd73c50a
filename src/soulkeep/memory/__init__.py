"""What a soul remembers and how it feels about it."""
