"""A model that needs no compiler, for tests of the machinery round it."""

import critica


class Coins(critica.IndependentModel):
    """Independent coins, whose chance of heads is the control."""

    faces: int = 2

    def suggested_sizes(self):
        return (4, 8)

    def suggested_range(self):
        return 0.0, 1.0

    def layout(self, size):
        return critica.Layout((size,), states=self.faces)

    def draw(self, size, control, rng):
        heads = rng.random(size) < control
        return {"configuration": heads, "c": heads.mean()}
