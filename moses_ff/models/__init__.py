"""Word vectors, phrase encoders and the decoration of rule tables."""
