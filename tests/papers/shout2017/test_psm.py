import numpy as np
import pytest
from scipy.optimize import lsq_linear

from stentor.audio.stream import resample
from stentor.features.linear_prediction import all_pole_power
from stentor.papers.shout2017 import psm
from stentor.papers.shout2017.conversion import apply_filters
from stentor.papers.shout2017.dtw import match
from stentor.papers.shout2017.experiment import distance_db, frame_distance_db
from stentor.papers.shout2017.psm import analyse, warped_spectra
from stentor.papers.shout2017.warping import WARPS, warped_filter
from support import RATE, samples

POLES = np.array([0.7 * np.exp(0.9j), 0.6 * np.exp(2j)])


PLANTED = np.r_[np.poly(np.r_[POLES, POLES.conj()]), np.zeros(8)][None]


SPEECH = samples("john", "ferry")


def voiced_spectra():
    return warped_spectra(SPEECH, RATE, np.flatnonzero(analyse(SPEECH, RATE).voiced))


def test_nnls_recovers_a_planted_elementary_spectrum_over_many_decades():
    spectra, planted = voiced_spectra()[::10], np.geomspace(0.01, 100, psm.BANDS)
    wanted = psm.band_energies(spectra * (planted @ psm.triangles(257)))
    assert np.abs(np.log(psm.elementary_spectra(spectra, wanted) / planted)).max() < 0.05


def test_psm_recovers_a_planted_filter_from_spectra():
    spectra, response = voiced_spectra(), all_pole_power(PLANTED, 257)
    found = psm.matching_filters(spectra, psm.band_energies(spectra * response))
    assert distance_db(np.log(all_pole_power(found, 257)), np.log(response)).max() < 0.4
    assert np.median(found, axis=0) == pytest.approx(PLANTED[0], abs=0.02)


@pytest.mark.parametrize("rate", WARPS)
def test_psm_recovers_a_planted_filter_from_audio(rate):
    source = resample(SPEECH, RATE, rate)
    target = warped_filter(PLANTED, source[None], WARPS[rate])[0]
    matched = match(source, np.r_[np.zeros(rate // 1000 * 90), target], rate)
    assert np.median(matched.filters, axis=0) == pytest.approx(PLANTED[0], abs=0.05)
    oracle = apply_filters(source, rate, matched.frames, matched.filters)
    before, after = (frame_distance_db(analyse(x, rate), matched).mean() for x in (source, oracle))
    assert after < before / 4


@pytest.mark.parametrize("error", [psm.PLAIN, psm.RELATIVE])
def test_equation_four_is_minimised_where_no_exact_fit_exists(error):
    spectra, bank = voiced_spectra()[::40], psm.triangles(257)
    wanted = psm.band_energies(spectra) * np.exp(np.random.default_rng(0).normal(0, 2, psm.BANDS))
    found = psm.elementary_spectra(spectra, wanted, error)
    for spectrum, energies, x in zip(spectra, wanted, found, strict=True):
        units = energies if error == psm.RELATIVE else np.full(psm.BANDS, energies.max())
        coupling, goal = bank @ np.diag(spectrum) @ bank.T / units[:, None], energies / units
        best = lsq_linear(coupling / coupling.max(axis=0), goal, (0, np.inf), "bvls")
        assert x.min() == 0
        assert ((coupling @ x - goal) ** 2).sum() / 2 == pytest.approx(best.cost, rel=1e-3)
