"""The classifiers learn what they should, and the fast paths match plain definitions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import critica
from critica import Layout
from critica_plugins.classifiers import BLSTM, CNN, Pooled, ResNet, Sklearn
from critica_plugins.classifiers.backend import default_keras
from critica_plugins.classifiers.patches import patch_sites
from critica_plugins.classifiers.pooled import shared_model
from support.magnets import ensemble, hide_in_pairs, magnet, order

LABELS = np.arange(600) % 2
STRENGTH = np.where(LABELS, 0.0, 0.9)
TRAIN, TEST = slice(400), slice(400, None)


@pytest.fixture
def rng():
    with threadpool_limits(1, "blas"):
        yield np.random.default_rng(2)


def trained(classifier, samples, layout=None, labels=LABELS, seed=0, batches=120):
    learner = classifier.build(layout or Layout(samples.shape[1:], int(samples.max()) + 1), seed)
    learner.fit(samples[TRAIN], labels[TRAIN], 0.99, batches)
    return learner


def accuracy(learner, samples, labels=LABELS):
    return np.mean((learner.score(samples[TEST]) > 0.5) == labels[TEST])


DISGUISES = {
    "chain": lambda rng, spins: spins.reshape(-1, 144),
    "cube": lambda rng, spins: spins.reshape(-1, 4, 6, 6),
    "glass": lambda rng, spins: spins ^ rng.integers(2, size=(12, 12), dtype=np.uint8),
    "pairs": hide_in_pairs,
    "pairs in rows": lambda rng, spins: hide_in_pairs(rng, spins).reshape(-1, 12, 24),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_pooled_sees_order_in_disguise(rng, disguise):
    samples = DISGUISES[disguise](rng, magnet(rng, STRENGTH))
    assert accuracy(trained(Pooled(), samples), samples) > 0.95


def test_pooled_learns_nothing_from_shuffled_labels(rng):
    samples, labels = magnet(rng, STRENGTH), rng.permutation(LABELS)
    assert accuracy(trained(Pooled(), samples, labels=labels, batches=30), samples, labels) < 0.62


@pytest.mark.parametrize("angular", [False, True])
def test_pooled_takes_real_values_in_any_unit_and_angles(rng, angular):
    field = np.pi * magnet(rng, STRENGTH) + rng.normal(0, 0.4, (600, 12, 12))
    field = field + rng.uniform(0, 7, (600, 1, 1)) if angular else 300 + 1e-2 * field
    assert accuracy(trained(Pooled(), field, Layout((12, 12), None, angular)), field) > 0.95


@pytest.mark.parametrize("shape", [(300,), (17, 19), (3, 4, 5), (3, 3, 3, 2)])
@pytest.mark.parametrize("states", [5, None])
def test_pooled_features_are_the_mean_over_all_patches(rng, shape, states):
    layout = Layout(shape, states)
    samples = rng.integers(5, size=(3, *shape)).astype(layout.dtype)
    learner = Pooled().build(layout, 0)
    learner.parameters = learner.parameters._replace(patch_bias=rng.normal(size=32).astype("f4"))
    patches = layout.encode(samples.reshape(3, -1))[:, patch_sites(shape)]
    hidden = patches.reshape(3, layout.sites, -1) @ learner.parameters.patch_kernel
    expected = np.maximum(hidden + learner.parameters.patch_bias, 0).mean(axis=1)
    assert learner.features(samples) == pytest.approx(expected, abs=1e-4)


def test_a_patch_is_a_square_that_wraps():
    assert [set(patch) for patch in patch_sites((3, 3))[[0, 8]]] == [{0, 1, 3, 4}, {8, 6, 2, 0}]


def test_pooled_scores_as_its_keras_model_does(rng):
    # With as many sites as patches, the model's random patches are all of them.
    samples = magnet(rng, STRENGTH * rng.random(600), shape=(8, 16))
    learner = trained(Pooled(), samples, batches=10)
    with default_keras() as keras:
        model = shared_model(keras, 128, 8)
    model.set_weights(learner.parameters)
    logits = np.asarray(model(learner.network_inputs(samples[:20])))[:, 0]
    assert learner.score(samples[:20]) == pytest.approx(1 / (1 + np.exp(-logits)), abs=1e-3)


def test_pooled_features_are_the_same_observables_at_any_size(rng):
    samples = magnet(rng, STRENGTH)
    learner = pickle.loads(pickle.dumps(trained(Pooled(), samples)))
    tiled = np.tile(samples, (1, 4, 4))
    assert learner.features(tiled[:9]) == pytest.approx(learner.features(samples[:9]), abs=1e-4)
    assert learner.accepts(Layout((48, 48), 2))
    assert not learner.accepts(Layout((48, 48), 3))
    with pytest.raises(critica.InputError, match="train pooled on the shape"):
        learner.score(tiled)
    learner.fit(tiled[TRAIN], LABELS[TRAIN], 0.99, 60)
    assert accuracy(learner, tiled) > 0.95


def test_pooled_depends_on_its_seed_alone_even_across_threads(rng):
    samples = magnet(rng, STRENGTH * rng.random(600))

    def scores(seed):
        return trained(Pooled(), samples, seed=seed, batches=20).score(samples).tolist()

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(scores, [1, 2, 1])
    assert first == again != other


def test_pooled_refuses_a_state_that_its_tables_lack():
    with pytest.raises(critica.InputError, match="holds state 2"):
        Pooled().build(Layout((4, 4), 2), 0).features(np.full((1, 4, 4), 2, np.uint8))


SMALL = {"filters": 4, "units": 16, "learning_rate": 0.01, "dropout": 0.1}


@pytest.mark.parametrize(
    ("classifier", "shape"),
    [
        (CNN(**SMALL, activation="swish", pooling="l2"), (7, 7)),
        (CNN(**SMALL, activation="relu", pooling="average", encoding="one_hot"), (49,)),
        (BLSTM(units=12, learning_rate=0.02), (7, 7)),
        (ResNet(filters=4, blocks=1, learning_rate=0.02), (4, 4, 3)),
        (Sklearn(), (7, 7)),
    ],
    ids=["cnn", "cnn on a chain", "blstm", "resnet on a cube", "sklearn"],
)
def test_the_other_classifiers_learn(rng, classifier, shape):
    samples = magnet(rng, STRENGTH, shape)
    assert accuracy(trained(classifier, samples), samples) > 0.9


def test_the_cnn_is_the_papers():
    learner = CNN().build(Layout((24, 24), 3), 0)
    kernels = [weights.shape for weights in learner.model.get_weights()[::2]]
    assert kernels == [(4, 4, 1, 32), (4, 4, 32, 64), (6 * 6 * 64, 1024), (1024, 2)]
    assert learner.outputs(np.zeros((24, 24), np.uint8)).shape == (32, 24, 24)


def test_a_network_too_large_to_hold_is_refused():
    with pytest.raises(critica.InputError, match="use a smaller size"):
        CNN().build(Layout((512, 512), 3), 0)


def test_iterate_takes_a_scikit_learn_classifier(rng):
    control = np.repeat(np.linspace(0.5, 1.5, 21), 60)
    spins = (rng.random((len(control), 8)) < order(control, 1.02, 0.01)[:, None]).astype(np.uint8)
    tree = DecisionTreeClassifier()
    found = critica.iterate(ensemble(spins, control), classifier=tree, seed=0, workers=1)
    assert found.boundaries == pytest.approx((1.0, 1.05), abs=0.051)
    assert tree.random_state is None


@pytest.mark.parametrize("estimator", ["NoSuchThing", "sklearn.svm:SVR"])
def test_the_adapter_takes_only_classifiers(estimator):
    with pytest.raises(critica.InputError, match="classifier"):
        Sklearn(estimator=estimator)
