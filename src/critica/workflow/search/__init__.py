"""The steps of `run` between two phases: bracket, order parameter, samples and verdict."""
