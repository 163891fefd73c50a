"""What a soul knows: facts, the things that they name, and the graph between them."""
