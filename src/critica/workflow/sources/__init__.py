"""Where samples come from. A model and a stored ensemble look alike to every algorithm."""
