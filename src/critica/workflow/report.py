"""The verb `report`: the figures and the page again, from a saved result."""

import os

from critica.ensemble.place import Place
from critica.results import Result
from critica.workflow.publishing import load, publish


def report(directory: str | os.PathLike[str]) -> Result:
    """Rebuild the figures and the page in ``directory`` from its saved result; return that."""
    result = load(directory)
    publish(result, Place(directory))
    return result
