"""Each simulation runs once for a seed. Delete validation/.cache after changing one."""

import gzip
import pickle
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / ".cache"


def cases(module, seed, number):
    """What ``module.simulate(seed, number)`` returns."""
    path = _FOLDER / f"{module.__name__.rpartition('.')[2]}-{seed}" / f"{number}.pickle.gz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(gzip.compress(pickle.dumps(module.simulate(seed, number)), 1))
        partial.replace(path)
    return pickle.loads(gzip.decompress(path.read_bytes()))
