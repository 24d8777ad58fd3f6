"""Head tags from dependency parses: the syntactic baseline of the published methods."""
