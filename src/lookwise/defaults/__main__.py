"""`python -m lookwise.defaults DATA`: rebuild the default pack, actions and embeddings."""

import argparse
import sys
from pathlib import Path

from lookwise.defaults.build import build_embeddings, build_pack
from lookwise.knowledge.pack import DEFAULT_PACK


def _report(stage: str, done: int, total: int | None) -> None:
    print(f"\r{stage}: {done:,}\033[K", end="", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lookwise.defaults", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with text/, vocabularies/ and labels/")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument(
        "--without-captions", type=Path, metavar="PACK", help="write only this pack, as a control"
    )
    options = parser.parse_args()
    control = options.without_captions
    build_pack(
        options.data, options.wordnet, _report, control or DEFAULT_PACK, with_captions=not control
    )
    if not control:
        build_embeddings(_report)
    print(file=sys.stderr)


if __name__ == "__main__":
    main()
