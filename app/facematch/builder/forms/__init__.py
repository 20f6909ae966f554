"""From scored pairs to forms of the matching test: bin them, draw from the bins, add the checks."""
