"""The papers' own recognisers, and probes on the pretrained models, taught from images."""
