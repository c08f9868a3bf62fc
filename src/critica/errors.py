"""The errors that critica raises on purpose. Each message is one line that names the cause."""

import re

__all__ = ["CriticaError", "InputError", "SamplingError", "StoreError"]

# What stands before a URL's host, and its query. A secret key may itself hold a slash.
_LOGIN = re.compile(r"://(?:[^\s/:]*:\S*|[^\s/]*)@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"=]*=[^\s'\"]*")


def without_credentials(text: str) -> str:
    """``text`` with the login and the query of each URL left out."""
    return _QUERY.sub(r"\1", _LOGIN.sub("://", text))


class CriticaError(Exception):
    """The work could not be done, for the reason given."""

    def __init__(self, *words: object) -> None:
        super().__init__(*(without_credentials(w) if isinstance(w, str) else w for w in words))


class InputError(CriticaError, ValueError):
    """An argument or a file is wrong. The command line exits with 2."""


class StoreError(InputError):
    """A store is damaged, locked, or not a store."""


class SamplingError(CriticaError):
    """The chains did not reach equilibrium, so there are no samples to trust."""
