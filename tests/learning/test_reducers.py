"""The reducers against plain references, and the phases that are read from them."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA as ReferencePCA

import critica
from critica import Layout
from critica_plugins.reducers import MDS, PCA, SVD
from critica_plugins.reducers.overlaps import principal_coordinates
from support.magnets import ensemble, hide_in_pairs, magnet, order

GRID = np.linspace(0.5, 1.5, 21)
CONTROL = np.repeat(GRID, 40)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def gaps(configurations, control=CONTROL, reducer="pca", **options):
    data = ensemble(configurations, control)
    return critica.reduce(data, reducer=reducer, seed=0, workers=1, **options).boundaries


def assert_brackets(found, critical_points, widest=0.35):
    assert len(found) == len(critical_points)
    for (low, high), critical in zip(found, critical_points, strict=True):
        assert low < critical < high <= low + widest


def test_pca_is_scikit_learns_on_one_hot_states(rng):
    spins = magnet(rng, order(CONTROL, 1.0), states=3)
    _, found = PCA(components=2).embed(spins, CONTROL, Layout((12, 12), 3), 0)
    expected = ReferencePCA(2).fit_transform(np.eye(3)[spins].reshape(len(spins), -1)) / 12
    assert pdist(found) == pytest.approx(pdist(expected), abs=1e-3)


def test_all_principal_coordinates_keep_the_hamming_distances(rng):
    spins = magnet(rng, rng.random(30), states=5)
    found = principal_coordinates(spins, Layout((12, 12), 5), 29, 0)
    expected = np.sqrt(2 * pdist(spins.reshape(30, -1), "hamming"))
    assert pdist(found) == pytest.approx(expected, abs=1e-3)


def test_svd_is_the_papers_on_a_stack_of_state_numbers(rng):
    spins = rng.choice(3, (40, 24, 24), p=[0.3, 0.33, 0.37]).astype(np.uint8)
    singular = np.linalg.svd(spins.reshape(40, -1).astype(float), compute_uv=False)
    _, found = SVD().embed(spins, np.ones(40), Layout((24, 24), 3), 0)
    assert found[0] == pytest.approx(singular[:3] / singular.sum())


def test_svd_sees_order_in_the_state_called_zero():
    _, found = SVD().embed(np.zeros((40, 4, 4), np.uint8), np.ones(40), Layout((4, 4), 3), 0)
    assert found[0] == pytest.approx([1, 0, 0], abs=1e-5)


@pytest.mark.parametrize("reducer", [PCA(), SVD(), MDS(points=60)], ids=lambda each: each.name)
def test_renaming_states_changes_nothing(rng, reducer):
    spins = magnet(rng, order(CONTROL, 1.0), states=3)
    renamed = np.array([2, 0, 1], np.uint8)[spins]
    one, other = (reducer.embed(x, CONTROL, Layout((12, 12), 3), 0)[1] for x in (spins, renamed))
    assert np.median(np.abs(pdist(one) - pdist(other))) < 1e-3


@pytest.mark.parametrize(
    "reducer", ["pca", "svd", "mds", MDS(metric=False), "isomap", "lle"], ids=str
)
def test_each_reducer_brackets_the_transition_and_finds_none_in_shuffled_samples(rng, reducer):
    spins = magnet(rng, 0.9 * order(CONTROL, 1.02), states=3)
    assert_brackets(gaps(spins, reducer=reducer), [1.02], widest=0.85)
    assert gaps(rng.permutation(spins), reducer=reducer) == []


@pytest.mark.parametrize("states", [2, 10])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_ordered_side_may_be_at_either_end(rng, states, direction):
    spins = magnet(rng, order(CONTROL, 0.87), states=states)
    assert_brackets(gaps(spins, direction * CONTROL), [direction * 0.87])


@pytest.mark.parametrize("critical_points", [(0.77, 1.22), (0.92, 1.13)])
def test_two_layers_make_three_phases(rng, critical_points):
    lower, upper = (magnet(rng, order(CONTROL, point)) for point in critical_points)
    assert_brackets(gaps(2 * lower + upper), critical_points)


def test_two_layers_with_one_transition_make_two_phases(rng):
    lower, upper = (magnet(rng, order(CONTROL, 1.02, 0.06)) for _ in range(2))
    assert_brackets(gaps(2 * lower + upper), [1.02])


def test_chains_stuck_in_one_state_make_no_further_phase(rng):
    spins = rng.random((len(CONTROL), 12, 12)) < (1 + order(CONTROL, 1.02))[:, None, None] / 2
    stuck = np.repeat(rng.integers(2, size=len(GRID)), 40)[:, None, None]
    assert_brackets(gaps((spins ^ stuck).astype(np.uint8)), [1.02])


@pytest.mark.parametrize("counts", [[10, 2000, 35] * 7, [10] * 120, [1] * 500], ids=len)
def test_ragged_and_sparse_ensembles(rng, counts):
    control = np.repeat(np.linspace(0.5, 1.5, len(counts)), counts)
    assert_brackets(gaps(magnet(rng, order(control, 1.02)), control), [1.02])


def test_real_fields_with_a_large_offset(rng):
    field = 1e4 + magnet(rng, order(CONTROL, 1.02)) + rng.normal(0, 0.3, (len(CONTROL), 12, 12))
    assert_brackets(gaps(field), [1.02])


def test_nothing_shows_in_a_tail_in_hidden_order_or_in_frozen_samples(rng):
    assert gaps(magnet(rng, np.exp(-5 * (CONTROL - 0.5)))) == []
    assert gaps(hide_in_pairs(rng, magnet(rng, order(CONTROL, 1.0)))) == []
    frozen = np.broadcast_to(magnet(rng, [0.0]), (len(CONTROL), 12, 12))
    assert gaps(frozen, reducer="pca,svd,mds") == []


def test_a_model_is_scanned_and_the_first_reducer_decides():
    found = critica.reduce("potts", parameters={"q": 3}, size=12, seed=0, workers=1)
    assert_brackets(found.boundaries, [0.994973], widest=0.5)
    assert [each.reducer for each in found.evidence.embeddings] == ["pca", "svd", "mds"]
    assert found.reducer == "pca"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reducer": "pca,tsne"}, "unknown reducer 'tsne'; choose from: isomap"),
        ({"reducer_parameters": {"stack": 3}}, "pca has no parameter 'stack'"),
        ({"size": 5}, "no size 5; choose from: 12"),
        ({"range": (2, 3)}, "two control values or more"),
    ],
)
def test_bad_input(rng, options, message):
    with pytest.raises(critica.InputError, match=message):
        gaps(magnet(rng, order(CONTROL, 1.0)), **options)
