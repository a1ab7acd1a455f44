"""Knowledge and answers to beliefs and the next question. Pure NumPy: no files, no models."""
