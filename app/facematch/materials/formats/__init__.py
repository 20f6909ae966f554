"""One reader for each kind of manifest, and the checks particular to it."""
