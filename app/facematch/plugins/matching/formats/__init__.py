"""The layouts in which pairs are imported."""
