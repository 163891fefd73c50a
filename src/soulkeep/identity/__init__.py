"""What a soul is made of: documents, passages, layers and contracts. No I/O."""
