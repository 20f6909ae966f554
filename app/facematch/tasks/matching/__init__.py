"""Tasks in which faces are compared side by side."""
