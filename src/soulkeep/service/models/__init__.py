"""Operations that use a language or entailment model."""
