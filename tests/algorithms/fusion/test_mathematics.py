"""Compiled loops and gradients against a few lines of NumPy."""

import numpy as np
import pytest

from situ.algorithms.fusion.listwise_mlp import ListwiseMLP, Weights, forward
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.ranking.features.base import take_logs
from situ.algorithms.fusion.ranking.item_relations import cosine, ridge
from situ.algorithms.fusion.ranking.retrieval import CANDIDATES, shortlist
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.rating.context_kernel import DistanceModel
from situ.algorithms.fusion.rating.gibbs import sample_posterior
from situ.algorithms.fusion.rating.levels import best_guess
from situ.algorithms.fusion.rating.user_gp import N_TERMS, GPRows, UserGP, forecast, terms_of
from situ.algorithms.fusion.rating.user_gp_training import add_gradient


class TestItemRelations:
    @pytest.fixture
    def log(self, model):
        parameters = FusionParameters(neighbours=6)
        return TrainingLog.of(model.data, parameters, model.algorithm.ranker.reader.feedback)

    @pytest.fixture
    def x(self, log):
        data = log.data
        matrix = np.zeros((data.n_users, data.n_items))
        np.maximum.at(matrix, (data.users, data.items), log.weights)
        return matrix

    def assert_keeps_the_largest(self, table, dense):
        np.fill_diagonal(dense, 0)
        for item, expected in enumerate(dense):
            columns, weights = table.row(item)
            assert weights == pytest.approx(expected[columns], abs=1e-5)
            assert np.sort(weights) == pytest.approx(np.sort(expected)[-6:], abs=1e-5)

    def test_cosine_follows_its_equation(self, log, x):
        shares, norms = (np.count_nonzero(x, axis=1) + 2) ** -0.5, np.sqrt(x.sum(axis=0) + 10)
        self.assert_keeps_the_largest(cosine(log), (x.T * shares) @ x / np.outer(norms, norms))

    def test_ridge_is_ease(self, log, x):
        inverse = np.linalg.inv(x.T @ x + 5 * np.sqrt(len(x)) * np.eye(x.shape[1]))
        self.assert_keeps_the_largest(ridge(log), -inverse / np.diag(inverse))


def test_the_network_follows_its_equation():
    rng = np.random.default_rng(0)
    p, w, h, b, v, x = (rng.standard_normal(s, np.float32) for s in (7, 7, (3, 7), 3, 3, (7, 20)))
    x[[2, 5]] = [[0.5], [3]]  # Features that are the same for all options.
    mlp, z = ListwiseMLP(p, -np.ones_like(p), np.ones_like(p), Weights(w, h, b, v)), x.clip(-1, 1)
    expected = p @ x + w @ z + v @ np.maximum(h @ z + b[:, None], 0)
    assert forward(mlp, x) == pytest.approx(expected, abs=1e-5)


def test_the_sampler_finds_real_effects_and_shrinks_noise():
    rng = np.random.default_rng(0)
    cells = rng.integers(30, size=(3, 3000), dtype=np.int32)
    by_item = rng.normal(0, 0.8, 30)
    ratings = (by_item[cells[1]] + rng.normal(0, 0.5, 3000)).astype(np.float32)
    _, found, noise = sample_posterior(cells, ratings, 2, 100, rng).effects
    assert found - found.mean() == pytest.approx(by_item - by_item.mean(), abs=0.15)
    assert noise.std() < 0.02


def test_the_best_guess_has_the_least_expected_loss():
    levels = np.array([-2, -1, 0.5, 1], np.float32)
    chances = np.random.default_rng(0).dirichlet(np.full(4, 0.5), 50)
    grid = np.linspace(-2, 1, 3001)
    errors = grid[:, None] - levels
    best = grid[((abs(errors) + 2 * errors**2) @ chances.T).argmin(axis=0)]
    assert best_guess(levels, chances) == pytest.approx(best, abs=1e-3)


class TestUserGP:
    HISTORY, ASKED = 12, 4
    MODEL = DistanceModel(np.array([1, 2, 3, 1, 2, 0], np.int32), (2, 5, 3))

    @pytest.fixture
    def rows(self):
        rng, n = np.random.default_rng(0), self.HISTORY + self.ASKED
        items = rng.integers(4, size=n, dtype=np.int32)
        conditions = np.column_stack([rng.choice([-1, 0, 1, 2], n), rng.choice([-1, 3, 4], n)])
        factors, rarity = rng.random((4, 3), np.float32), rng.random(4, np.float32)
        residuals = rng.standard_normal(n, np.float32)
        return GPRows(
            self.HISTORY,
            items,
            conditions.astype(np.int32),
            factors[items],
            rarity[items],
            residuals,
        )

    @pytest.fixture
    def point(self):
        return np.random.default_rng(1).normal(size=(2, *self.MODEL.shape))

    def gp(self, point):
        return UserGP(np.full(N_TERMS, 0.3, np.float32), *map(self.MODEL.distances, point))

    def posterior(self, gp, rows):
        everyone, n = np.arange(len(rows.items), dtype=np.int32), self.HISTORY
        k = np.array([terms_of(gp, rows, row, everyone) for row in everyone], float) @ gp.amplitudes
        gains = np.linalg.solve(k[:n, :n], k[:n, n:])
        return rows.residuals[:n] @ gains, np.diag(k[n:, n:] - k[n:, :n] @ gains)

    def test_the_forecast_is_the_gaussian_posterior(self, rows, point):
        gp = self.gp(point)
        found = forecast(gp, rows, np.zeros(self.HISTORY, np.int32), 1)
        means, variances = self.posterior(gp, rows)
        assert found.means == pytest.approx(means, abs=1e-4)
        assert found.variances == pytest.approx(variances, abs=1e-4)

    def test_the_gradient_is_that_of_the_likelihood(self, rows, point):
        def loss(at):
            means, variances = self.posterior(self.gp(at), rows)
            errors = rows.residuals[self.HISTORY :] - means
            return (np.log(variances) + errors**2 / variances).sum() / 2

        gp = self.gp(point)
        by_tables = np.zeros((2, *gp.any_item.table.shape))
        add_gradient(gp, rows, np.zeros(N_TERMS), by_tables)
        gradient = np.ravel(list(map(self.MODEL.gradient, point, by_tables)))
        steps = 0.01 * np.eye(point.size).reshape(-1, *point.shape)
        expected = [(loss(point + step) - loss(point - step)) / 0.02 for step in steps]
        assert gradient == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("n_items", [5, 700, 30_000])
@pytest.mark.parametrize("share", [0, 0.02, 1])
def test_the_shortlist_holds_the_likeliest_eligible_items(n_items, share):
    rng = np.random.default_rng(0)
    chances = (1 / rng.integers(1, 3000, n_items)).astype(np.float32)
    eligible = rng.random(n_items) < share
    order = np.argsort(-chances, kind="stable")
    expected = sorted(order[eligible[order]][:CANDIDATES])
    assert shortlist(chances, eligible).tolist() == expected


def test_logarithms_are_exact_to_seven_digits():
    values = np.append(1, np.geomspace(1e-20, 1e20, 999)).astype(np.float32).reshape(2, -1)
    expected = np.log(values, dtype=np.float64)
    take_logs(values)
    assert values[0, 0] == 0
    assert values == pytest.approx(expected, rel=3e-7, abs=1e-7)
