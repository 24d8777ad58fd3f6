"""The files that corpora come in. `reading` tells which reader a file needs."""
