"""Every timing, beside its peer: python benchmarks/speed.py DATA [PART...]

Each part rewrites its own table in docs/speed.md. It needs the `benchmarks` extra and the parser.
"""

import argparse
import re
from pathlib import Path

import command_speed
import data_tools
import mining
import photo_speed
import serving
import video

PAGE = Path(__file__).parent.parent / "docs" / "speed.md"
PARTS = {
    "photos": photo_speed.photos,
    "start": photo_speed.first_answer,
    "scale": photo_speed.scale,
    "video": video.speed,
    "mine": mining.whole_command,
    "counting": mining.counting,
    "audit": data_tools.scale,
    "serve": serving.serve,
    "commands": command_speed.commands,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    options = parser.parse_args()
    for name in options.parts:
        headings = (
            ["Call", "Small", "Large"]
            if name == "commands"
            else ["Job", "Lookwise", "Beside", "Ratio"]
        )
        table = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
        for line in PARTS[name](options.data.resolve()):
            table.append(f"| {' | '.join(line)} |")
            print(table[-1], flush=True)
        before, after = re.split(rf"<!-- {name} -->\n(?:\|.*\n)*", PAGE.read_text("utf-8"))
        PAGE.write_text(f"{before}<!-- {name} -->\n" + "\n".join(table) + f"\n{after}", "utf-8")
