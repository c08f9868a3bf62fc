"""The options that a refusal offers."""

import re
import shlex

import pytest

import critica
from critica.workflow.scaling.tables import read_curves


def offered(subject, **options):
    """The message, and each option in it as a shell would hand it over."""
    with pytest.raises(critica.InputError) as caught:
        read_curves(subject, **options)
    found = re.findall(r"""--(?:where|columns) (?:'[^']*'|"'"|[^\s'"])+""", str(caught.value))
    words = [shlex.split(text.rstrip(",;)")) for text in found]
    return str(caught.value), [{flag[2:]: value} for flag, value in words]
