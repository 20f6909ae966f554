"""Tasks that are a list of questions."""
