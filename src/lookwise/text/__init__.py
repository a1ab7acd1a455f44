"""Corpora to counts."""
