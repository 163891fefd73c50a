"""Finding the memories that answer a question: terms, the index, signals and the scorer."""
