"""Results to terminal text, explanations, pictures and files."""
