"""The proving ground: tables and ensembles from real simulations, with known answers."""
