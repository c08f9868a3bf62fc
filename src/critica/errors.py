"""The errors that critica raises on purpose. Each message is one line that names the cause."""

__all__ = ["CriticaError", "InputError", "SamplingError", "StoreError"]


class CriticaError(Exception):
    """The work could not be done, for the reason given."""


class InputError(CriticaError, ValueError):
    """An argument or a file is wrong. The command line exits with 2."""


class StoreError(InputError):
    """A store is damaged, locked, or not a store."""


class SamplingError(CriticaError):
    """The chains did not reach equilibrium, so there are no samples to trust."""
