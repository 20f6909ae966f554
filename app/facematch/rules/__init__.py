"""What scores are held against: exclusion rules, flags and norms."""
