"""`critica plugins` lists what is installed, and names what is broken."""

import json
import os
import subprocess
import sys

GOOD = '''
import critica, pydantic
from critica_plugins.spins import Potts

class Dimer(Potts):
    """A test model."""
    width: int = pydantic.Field(2, ge=1, description="How wide.")

@critica.hookimpl
def critica_models():
    return [Dimer]
'''
MODULES = {
    "good": GOOD,
    "crashing": "import no_such_library",
    "misspelt": GOOD.replace("critica_models", "critica_modles"),
    "usurping": GOOD.replace("Dimer", "Ising"),
}


def test_faults_are_named_and_the_rest_is_listed(tmp_path):
    for name, source in MODULES.items():
        (tmp_path / f"{name}.py").write_text(source)
        metadata = tmp_path / f"{name}-1.2.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1.2\n")
        (metadata / "entry_points.txt").write_text(f"[critica]\n{name} = {name}\n")
    printed = subprocess.check_output(
        [sys.executable, "-m", "critica", "plugins", "--json"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    listing = json.loads(printed)
    plugins = {plugin["name"]: plugin for plugin in listing["plugins"]}
    assert plugins["ising"]["origin"].startswith("critica ")
    assert (plugins["dimer"]["origin"], plugins["dimer"]["kind"]) == ("good 1.2", "model")
    assert plugins["dimer"]["parameters"][-1] == {
        "name": "width",
        "type": "int, ≥ 1",
        "required": False,
        "default": 2,
        "description": "How wide.",
    }
    crashing, misspelt, usurping = listing["warnings"][-3:]
    assert "'crashing'" in crashing and "no_such_library" in crashing
    assert "'misspelt'" in misspelt and "critica_modles" in misspelt
    assert "'usurping'" in usurping and "'ising' is taken" in usurping
