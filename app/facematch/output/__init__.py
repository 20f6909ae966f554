"""Exports and the analysis report."""
