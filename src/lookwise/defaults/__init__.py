"""Builds the files that ship in `lookwise/data`: the pack, the actions and the embeddings."""
