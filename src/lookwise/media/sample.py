"""Photos to try Lookwise on."""

from importlib.resources import files
from pathlib import Path


def sample_photos() -> list[Path]:
    """A photographer at work, a cup of coffee, a cat and an astronaut, from scikit-image."""
    folder = Path(str(files("skimage"))) / "data"
    return [folder / f"{name}.png" for name in ("camera", "coffee", "chelsea", "astronaut")]
