"""Tasks in which faces are studied first."""
