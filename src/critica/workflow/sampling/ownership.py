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
from critica.workflow.sampling.redrawing import draws_the_same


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
        if not held.sizes and held != wanted:
            # An earlier job drew nothing, so nothing binds the store to its model or seed.
            store.update(**dict(wanted))
            held = wanted
        _refuse_another_model(store, held, wanted)
        if held.seed is None or seed not in (None, held.seed):
            raise StoreError(
                f"{store.place} was sampled with seed {held.seed}; leave out --seed to add "
                "to it, or choose another output"
            )
        if held.code != wanted.code:
            _refuse_edited_code(store, model, held, wanted)
        if not held.complete:
            store.sweep()
        yield held.seed
        if not store.describe().complete:
            store.update(complete=True)


def _refuse_another_model(store: Store, held: Description, wanted: Description) -> None:
    def spelled(description: Description) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in description.parameters.items())
        return f"{description.model} ({settings})" if description.model else "imported samples"

    if (held.model, held.parameters) != (wanted.model, wanted.parameters):
        raise StoreError(
            f"{store.place} holds {spelled(held)}, not {spelled(wanted)}; choose another output"
        )


def _refuse_edited_code(store: Store, model: Model, held: Description, wanted: Description) -> None:
    """Under one Python the bytecode decides. Under another the source does, or else a new draw."""
    old_bytecode, _, old_source = (held.code or "").partition("-")
    bytecode, _, source = (wanted.code or "").partition("-")
    if old_bytecode == bytecode:
        # A default argument is in the source alone, but so is an annotation.
        is_reworded = old_source and source and old_source != source
        is_same = not is_reworded or draws_the_same(store, model, held.seed or 0)
    elif not (old_bytecode and bytecode) or held.versions.get("python") == versions()["python"]:
        is_same = False
    elif old_source and source:
        is_same = old_source == source
    else:
        is_same = draws_the_same(store, model, held.seed or 0)
    if not is_same:
        raise StoreError(
            f"{store.place} holds samples of {held.model} from before its code changed; choose "
            "another output"
        )
    if source not in ("", old_source):
        store.update(code=f"{old_bytecode}-{source}")
