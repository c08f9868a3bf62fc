"""A store of one's own model can be extended under another Python, unless the model was edited.

python_3_12.zip holds dice.py, and the store that critica 0.1.0 drew from it under Python 3.12.1.
"""

import platform
import runpy
import shutil
from pathlib import Path

import pytest
import xarray as xr

import critica
from critica import StoreError
from critica.ensemble.store import Store
from critica.workflow.sampling import ownership
from support.stores import files_in, sample

EDITS = [("BIAS = 1.0", "BIAS = 0.5"), ("rng.random() <", "rng.random() >")]


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("python_3_12.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def edit(old, new):
    text = Path("dice.py").read_text()
    assert old in text
    Path("dice.py").write_text(text.replace(old, new))


def test_a_store_of_0_1_0_is_extended():
    sample("fresh.zarr", "dice.py")
    xr.testing.assert_equal(*(sample(s, "dice.py", chains=3) for s in ("dice.zarr", "fresh.zarr")))
    # Stores keep this hash of the source, so every Python and every release must find the same.
    assert Store("dice.zarr").describe().code == "cb52241f8b29fa89-4edf3f7519846a4a"


@pytest.mark.parametrize("change", EDITS)
def test_a_store_of_0_1_0_refuses_an_edited_model(change, tmp_path):
    edit(*change)
    before = files_in(tmp_path)
    with pytest.raises(StoreError, match="its code changed"):
        sample("dice.zarr", "dice.py", chains=3)
    assert files_in(tmp_path) == before


@pytest.mark.skipif(platform.python_version() == "3.12.1", reason="the store's own Python")
def test_once_the_source_is_known_nothing_is_drawn_again(monkeypatch):
    sample("dice.zarr", "dice.py")
    monkeypatch.delattr(ownership, "draws_the_same")
    edit("import numpy", "# A comment.\nimport numpy")
    assert sample("dice.zarr", "dice.py", sizes=16).attrs["sizes"] == [4, 8, 16]
    # No stored sample could show this edit.
    edit("chance * BIAS", "chance * (BIAS if size < 99 else 2)")
    with pytest.raises(StoreError, match="its code changed"):
        sample("dice.zarr", "dice.py", sizes=128)


def test_a_model_typed_at_a_prompt_is_known_by_its_draws():
    prompt = {"__name__": "__main__"}
    exec(Path("dice.py").read_text(), prompt)
    assert sample("dice.zarr", prompt["Dice"], chains=3)["size_4"].sizes["sample"] == 36


def test_an_edited_default_argument_is_another_model():
    edit("chance):", "chance, BIAS=1.0):")
    sample("s.zarr", "dice.py")
    edit("BIAS=1.0", "BIAS: float = 1.0")
    sample("s.zarr", "dice.py", chains=3)
    edit("float = 1.0", "float = 0.25")
    with pytest.raises(StoreError, match="its code changed"):
        sample("s.zarr", "dice.py", chains=4)


def test_the_options_of_a_chain_are_recovered_to_draw_it_again():
    class Walk(runpy.run_path("dice.py")["Dice"]):
        def check(self, request):
            pass

        def sample(self, request):
            spacing = request.sweeps or 1
            run = critica.Diagnostics(algorithm="walk", warmup=7, sweeps=spacing, agreed=True)
            drawn = super().sample(request)
            shifted = {"share": drawn.observables["share"] + spacing + (request.warmup or 0)}
            return critica.Draws(
                configuration=drawn.configuration, observables=shifted, diagnostics=(run,)
            )

    sample("s.zarr", Walk, sweeps=3)
    Store("s.zarr").update(code="0" * 16, versions={"python": "3.10.0"})
    assert sample("s.zarr", Walk, sweeps=3, chains=3)["size_4"].sizes["sample"] == 36
