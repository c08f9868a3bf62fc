"""Binds a store to one model and one seed, so that unlike samples are never mixed."""

from collections.abc import Iterator
from contextlib import contextmanager

from critica.contracts import Model
from critica.ensemble.schema import Description
from critica.ensemble.store import Store
from critica.errors import StoreError
from critica.workflow.arguments import choose_seed
from critica.workflow.output import versions
from critica.workflow.sampling.fingerprint import code_fingerprint


@contextmanager
def writing(store: Store, model: Model, seed: int | None) -> Iterator[int]:
    """Lock the model's store, new or old, and yield its seed. It is complete on a clean exit."""
    wanted = Description(
        control_name=model.control_name,
        model=model.name,
        parameters=model.model_dump(mode="json"),
        code=code_fingerprint(model),
        seed=choose_seed(seed),
        exact=model.is_exact(),
        bound=model.is_bound(),
        versions=versions(),
    )
    with store.locked():
        if not store.exists():
            store.create(wanted)
        held = store.describe()
        if not held.complete:
            store.sweep()
        if not held.sizes and held != wanted:
            # An earlier job drew nothing, so nothing binds the store to its model or seed.
            store.update(**dict(wanted))
            held = wanted
        _refuse_another_model(store, held, wanted)
        if held.seed is None or seed not in (None, held.seed):
            raise StoreError(
                f"{store.location} was sampled with seed {held.seed}; leave out --seed to add "
                "to it, or choose another output"
            )
        yield held.seed
        if not store.describe().complete:
            store.update(complete=True)


def _refuse_another_model(store: Store, held: Description, wanted: Description) -> None:
    def spelled(description: Description) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in description.parameters.items())
        return f"{description.model} ({settings})" if description.model else "imported samples"

    if (held.model, held.parameters) != (wanted.model, wanted.parameters):
        fault = f"holds {spelled(held)}, not {spelled(wanted)}"
    elif held.code != wanted.code:
        fault = f"holds samples of {held.model} from before its code changed"
    else:
        return
    raise StoreError(f"{store.location} {fault}; choose another output")
