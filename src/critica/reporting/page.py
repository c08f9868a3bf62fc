"""Draws a result's figures, and lays them out as one self-contained page."""

import base64
import io
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib import import_module

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from critica.reporting.style import SETTINGS, Panel
from critica.results import Result

# Each kind of result, and the module here whose function `panels` lists its figures.
FIGURES = {
    "Reduction": "reduction_figures",
    "Iteration": "iteration_figures",
    "Scaling": "scaling_figures",
    "Findings": "order_figures",
}

_WIDE_INCHES = 7


@dataclass(frozen=True)
class Drawing:
    """A panel as files. ``name`` is unique within the report."""

    name: str
    panel: Panel
    png: bytes
    pdf: bytes

    @property
    def source(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"

    @property
    def is_wide(self) -> bool:
        return self.panel.size[0] > _WIDE_INCHES


def draw_figures(result: Result) -> list[Drawing]:
    module = FIGURES.get(type(result).__name__)
    panels = import_module(f"critica.reporting.{module}").panels(result) if module else []
    seen: Counter[str] = Counter()
    drawings = []
    for panel in panels:
        seen[panel.name] += 1
        name = panel.name if seen[panel.name] == 1 else f"{panel.name}-{seen[panel.name]}"
        drawings.append(Drawing(name, panel, *_render(panel)))
    return drawings


def render_page(result: Result, drawings: list[Drawing]) -> str:
    """The answer and its warnings first, then the evidence, and last how to repeat it."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("critica.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sections = defaultdict(list)
    for drawing in drawings:
        sections[drawing.panel.section].append(drawing)
    answer, *details = result.describe().splitlines()
    return environment.get_template("page.html").render(
        answer=answer, details=details, result=result, sections=sections
    )


def _render(panel: Panel) -> tuple[bytes, bytes]:
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        # A user's name in another script is drawn as boxes; the page still has it as text.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(panel.size, layout="constrained")
        panel.draw(figure.add_subplot())
        _keep_as_text(figure)
        # Laid out once, and not again for each format.
        layout = figure.get_layout_engine()
        assert layout is not None
        layout.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return png.getvalue(), pdf.getvalue()


def _keep_as_text(figure: Figure) -> None:
    """Only tick labels, which matplotlib writes itself, may be read as mathematics."""
    for outer in figure.axes:
        for axes in (outer, *outer.child_axes):
            key = axes.get_legend()
            entries = [*key.get_texts(), key.get_title()] if key else []
            for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts, *entries):
                text.set_parse_math(False)
