"""What the steps return. Every name here is also a public name of ``critica``."""

from critica.results.base import Record, Result
from critica.results.diagnostics import Diagnostics
from critica.results.findings import Findings
from critica.results.importing import Imported
from critica.results.inventory import Inventory
from critica.results.iteration import Iteration
from critica.results.plugins import Plugins
from critica.results.reading import Reading
from critica.results.reduction import Reduction
from critica.results.scaling import Scaling
from critica.results.transition import Estimate, SizeEstimate, Transition

__all__ = [
    "Diagnostics",
    "Estimate",
    "Findings",
    "Imported",
    "Inventory",
    "Iteration",
    "Plugins",
    "Reading",
    "Record",
    "Reduction",
    "Result",
    "Scaling",
    "SizeEstimate",
    "Transition",
]
