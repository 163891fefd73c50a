"""Operations on how a soul is born, feels, learns and dreams."""
