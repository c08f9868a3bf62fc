"""Pictures of lattices."""

from pathlib import Path
from typing import Any

import numpy as np

from critica import Array, InputError, NamedArray, Reader, Workspace


class Image(Reader):
    """Each frame is a snapshot, and each colour a value: its grey level, or 0xRRGGBB."""

    suffixes = (".png", ".apng", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".pbm", ".jpg", ".jpeg")

    def read(self, path: Path, workspace: Workspace) -> NamedArray:
        import PIL.Image
        import PIL.ImageSequence

        with PIL.Image.open(path) as image:
            if image.format == "JPEG":
                raise InputError("JPEG blurs the states of the sites; save snapshots as PNG")
            if (count := getattr(image, "n_frames", 1)) > 1:
                workspace.need_memory(8 * count * image.width * image.height)
            frames = np.stack([_values(frame) for frame in PIL.ImageSequence.Iterator(image)])
        return NamedArray.of(frames, lattice=frames.shape[1:], samples_last=False)


def _values(frame: Any) -> Array:
    if frame.mode.startswith(("I", "F")):
        return np.array(frame)
    red, green, blue = np.moveaxis(np.asarray(frame.convert("RGB"), np.int32), -1, 0)
    grey = (red == green) & (green == blue)
    return np.asarray(np.where(grey, red, red << 16 | green << 8 | blue | (red == 0) << 24))
