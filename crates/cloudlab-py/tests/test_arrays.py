"""The plain functions on arrays."""

import numpy as np
import pandas as pd
import pytest

import cloudlab

HOSTS = pd.DataFrame({"cpu": [200, 400, 300], "ram": [2048, 8192, 4096], "price": [180, 520, 260]})


def test_topsis_is_the_textbook_s():
    weighted = HOSTS.to_numpy() / np.linalg.norm(HOSTS, axis=0) * [5, 3, -2]
    near, far = (np.linalg.norm(weighted - at, axis=1) for at in (weighted.max(0), weighted.min(0)))
    strided = np.asfortranarray(HOSTS)
    for matrix, cost in [(HOSTS, "price"), (strided, [2]), (HOSTS, [False, False, True])]:
        ranking = cloudlab.topsis(matrix, cost=cost, weights=[5, 3, 2])
        assert ranking.closeness == pytest.approx(far / (near + far))
        assert (list(ranking.ranks), list(ranking.order)) == ([3, 1, 2], [1, 2, 0])


@pytest.mark.parametrize("normalization", ["vector", "minmax", "max", "sum"])
@pytest.mark.parametrize("weights", ["equal", "entropy", "critic"])
def test_topsis_is_the_rank_kind_s(normalization, weights):
    settings = {"cost": ["price"], "weights": weights, "normalization": normalization}
    outcome = cloudlab.run("rank", matrix=HOSTS.set_axis(["a", "b", "c"]), **settings)
    closeness = outcome.table("ranking").sort_values("alternative")["closeness"]
    assert list(cloudlab.topsis(HOSTS, **settings).closeness) == list(closeness)


def test_place_finds_the_fewest_hosts_or_the_least_power():
    sizes = np.array([5, 5, 4, 4, 3, 3, 3, 3])
    fewest = cloudlab.place(sizes, [10] * 6)
    assert (fewest.hosts_used, fewest.lower_bound, fewest.is_optimal) == (3, 3, True)
    assert np.bincount(fewest.host_of, sizes).max() == 10

    vms, hosts = [[4, 1], [4, 1]], [[8, 4], [8, 4], [8, 4]]
    watts = {"idle_w": [90, 50, 70], "max_w": 100}
    assert list(cloudlab.place(vms, hosts, idle_w=[90, 50, 70], max_w=[130, 90, 110]).host_of) == [
        1,
        1,
    ]
    apart = cloudlab.place(vms, hosts, groups=["db", "db"], **watts)
    assert (sorted(apart.host_of), apart.power_w) == ([1, 2], 75 + 85)


def test_fits_allow_for_censoring():
    lifetimes = 500 * np.random.default_rng(1).weibull(0.6, 5000)
    hours, censored = np.minimum(lifetimes, 800), lifetimes > 800
    best, *others = cloudlab.fit_lifetimes(hours, censored=censored)
    assert best.distribution == "weibull"
    assert best.parameters == pytest.approx({"shape": 0.6, "scale_h": 500}, rel=0.06)
    exponential = next(fit for fit in others if fit.distribution == "exponential")
    assert exponential.parameters["mean_h"] == pytest.approx(hours.sum() / (~censored).sum())
    spans = cloudlab.fit_lifetimes(pd.to_timedelta(["1h", "2h", "6h"]))
    assert spans == cloudlab.fit_lifetimes([1, 2, 6])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cloudlab.topsis([[1, np.nan]]), "NaN|finite"),
        (lambda: cloudlab.topsis([1, 2]), "2 dimensions"),
        (lambda: cloudlab.topsis(np.zeros((0, 2))), "at least one alternative"),
        (lambda: cloudlab.topsis([[1, 2], [3]]), "array of numbers"),
        (lambda: cloudlab.topsis(HOSTS, cost=["cost"]), "no column 'cost'"),
        (lambda: cloudlab.topsis(HOSTS, weights=[1]), "weight"),
        (lambda: cloudlab.topsis(HOSTS, normalization="l2"), "The choices are"),
        (lambda: cloudlab.place([0.5], [1]), r"`vms\[0, 0\]` is 0.5"),
        (lambda: cloudlab.place([2], [1]), "VM"),
        (lambda: cloudlab.place([[1, 1]], [1]), "resource"),
        (lambda: cloudlab.place([1], [1], max_w=1), "both"),
        (lambda: cloudlab.fit_lifetimes([1, -1]), "not -1.0"),
        (lambda: cloudlab.fit_lifetimes([1, np.nan]), "not NaN"),
        (lambda: cloudlab.fit_lifetimes([1], censored=[5]), "True or False"),
        (lambda: cloudlab.fit_lifetimes([]), "."),
    ],
)
def test_wrong_arrays_are_refused(call, words):
    with pytest.raises(cloudlab.InputError, match=words):
        call()
