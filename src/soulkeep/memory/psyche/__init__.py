"""How a soul feels and grows: affect, significance, mood, bonds, self-image and dreams."""
