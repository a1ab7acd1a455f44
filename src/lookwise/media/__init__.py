"""Photos: finding them and decoding them."""
