"""Float RGBA pictures, top row first."""

from pathlib import Path

import numpy as np
import OpenEXR

from shapes import Array


def read(path: Path) -> Array:
    """A missing alpha reads as 1."""
    with OpenEXR.File(str(path), separate_channels=True) as file:
        channels = file.channels()
        planes = [channels[name].pixels for name in "RGB"]
        planes.append(channels["A"].pixels if "A" in channels else np.ones_like(planes[0]))
        return np.dstack(planes).astype(np.float64)


def write(path: Path, pixels: Array) -> None:
    channels = {"RGBA"[: pixels.shape[2]]: np.ascontiguousarray(pixels, np.float32)}
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, channels).write(str(path))
