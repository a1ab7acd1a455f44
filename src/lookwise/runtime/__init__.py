"""Executors, atomic writes and caches."""
