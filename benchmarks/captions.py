"""The blend without what it reads from captions: python benchmarks/captions.py DATA

The other weights are not fitted again, and captions stay as 1.5% of the general counts.
"""

import sys
from pathlib import Path
from unittest.mock import patch

from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation import protocols
from lookwise.knowledge import blend_features
from lookwise.knowledge.pack import Pack
from lookwise.knowledge.sources import open_source

if __name__ == "__main__":
    pack = Pack()
    for weights in pack.metadata["blend"].values():
        for group in (weights["pair"], weights["prior"]):
            group.update({name: 0.0 for name in group if "caption" in name})
    with patch.object(blend_features, "_IN_CAPTION", 0):
        for name, protocol in (
            ("sun09", protocols.context),
            ("hico", protocols.verbs),
            ("ade20k", protocols.rooms),
        ):
            images = read_labelled_images(Path(sys.argv[1]) / f"labels/{name}.jsonl.zst")
            print(protocol.__name__, *protocol(images).measure(open_source(pack)))
