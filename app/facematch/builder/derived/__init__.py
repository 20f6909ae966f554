"""Sets in the formats of other tests, from any photos."""
