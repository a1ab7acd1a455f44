"""The shipped calibration."""

import json

from lookwise.core.calibration import Calibration
from lookwise.runtime.files import PACKAGE_DATA

CALIBRATION_FILE = PACKAGE_DATA / "calibration.json"


def load_calibration() -> Calibration:
    return Calibration.from_dict(json.loads(CALIBRATION_FILE.read_text(encoding="utf-8")))
