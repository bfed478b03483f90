import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planted import reflections, stable_polynomial
from stentor.features.linear_prediction import all_pole_power
from stentor.papers.shout2017.lsf import MAX_RADIUS, from_lsf, stabilise, to_lsf
from stentor.papers.shout2017.warping import WARPS, warped_filter


@given(reflections)
def test_lsfs_round_trip(coefficients):
    polynomial = stable_polynomial(coefficients)[None]
    lsf = to_lsf(polynomial)
    assert (np.diff(lsf, prepend=0, append=np.pi) > 0).all()
    assert from_lsf(lsf) == pytest.approx(polynomial, abs=1e-6)


def test_lsfs_are_the_zeros_of_the_sum_and_the_difference():
    padded = np.r_[stable_polynomial(np.linspace(-0.7, 0.6, 12)), 0]
    angles = np.angle(np.r_[np.roots(padded + padded[::-1]), np.roots(padded - padded[::-1])])
    inside = np.sort(angles[(angles > 1e-6) & (angles < np.pi - 1e-6)])
    assert to_lsf(padded[None, :-1])[0] == pytest.approx(inside)


@given(st.lists(st.floats(-1, 4), min_size=12, max_size=12))
def test_any_lsfs_give_a_stable_filter(lsf):
    polynomial = stabilise(from_lsf(np.array([lsf])))[0]
    # Coinciding poles defeat root finding, so the impulse response is the judge.
    for warp in (0.0, *WARPS.values()):
        response = np.abs(warped_filter(polynomial[None], np.eye(1, 10_000), warp)[0])
        assert response[-100:].max() < 1e-6 * response.max()


def test_reflection_keeps_the_shape_of_the_response_and_spares_stable_filters():
    poles = np.array([1.5 * np.exp(1j), 0.6 * np.exp(2j)])
    both = np.array([np.poly(np.r_[p, p.conj()]) for p in (poles, poles / 2)])
    mended = stabilise(both)
    assert np.abs(np.roots(mended[0])).max() == pytest.approx(1 / 1.5)
    assert np.ptp(np.log(all_pole_power(mended, 65) / all_pole_power(both, 65))[0]) < 1e-9
    assert (mended[1] == both[1]).all()
    assert np.abs(np.roots(stabilise(np.array([[1.0, 0, 1]]))[0])) == pytest.approx(MAX_RADIUS)
