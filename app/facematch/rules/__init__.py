"""What scores are held against: the exclusion rules, and flags for review."""
