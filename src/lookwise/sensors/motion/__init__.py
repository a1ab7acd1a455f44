"""What moves in a clip: flow, the hand and its tool, and their eight attributes."""
