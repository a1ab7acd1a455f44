"""Experiments that compare knowledge from text with labelled images."""
