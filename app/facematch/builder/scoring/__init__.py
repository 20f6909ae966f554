"""Giving each pair of photos a score, by face-recognition models or from a table."""
