"""The paper's own figures, on UT-SCOPE. Error and classification rates are in percent.

A condition that has one of the paper's names, such as ``HWY-2``, gets that condition's figure.
Any other gets the paper's mean over its nine.
"""

import re
from collections.abc import Sequence
from statistics import fmean

NAMES = tuple(f"{noise}{level}" for noise in ("HWY", "LCR", "PNK") for level in "123")

DURATION_RATIO = (0.998, 0.987, 0.987, 0.954, 0.955, 0.97, 0.933, 0.915, 0.945)  # table I
DURATION_VARIANCE = (0.18, 0.14, 0.15, 0.21, 0.15, 0.21, 0.17, 0.16, 0.15)
PHONE_RATIOS = {  # table II
    "vowel": (1.00, 1.02, 1.05, 0.93, 0.96, 1.01, 0.88, 0.90, 0.93),
    "semivowel": (0.99, 0.99, 1.01, 0.92, 0.93, 0.95, 0.90, 0.91, 0.92),
    "diphthong": (0.99, 0.98, 0.99, 0.91, 0.92, 0.94, 0.87, 0.87, 0.89),
    "fricative": (0.92, 0.89, 0.85, 0.86, 0.83, 0.84, 0.87, 0.85, 0.83),
    "affricate": (0.99, 0.89, 0.90, 0.92, 0.90, 0.87, 0.87, 0.87, 0.84),
    "stop": (0.90, 0.86, 0.83, 0.85, 0.82, 0.80, 0.85, 0.82, 0.80),
    "nasal": (0.92, 0.89, 0.88, 0.86, 0.84, 0.85, 0.85, 0.84, 0.84),
}
NEUTRAL_TILT = -15.92  # table III
TILT = (-15.3, -14.6, -13.9, -15.6, -14.5, -13.8, -15.4, -15.0, -14.1)
ACCURACY = {"IV": 81.5, "V": fmean((47.72, 46.14, 59.12)), "VI": fmean((57.19, 34.56, 52.28))}
TEAGER_ACCURACY = 90.5  # which it quotes from Zhou, Hansen and Kaiser

NEUTRAL_EER = {3: 11.67, 12: 7.0}  # table VII, by seconds of test
CLEAN_EER = {
    3: (24.17, 36.17, 36.33, 24.33, 29.17, 30.00, 21.50, 25.67, 31.17),
    12: (18.83, 31.00, 36.50, 23.50, 30.33, 29.00, 17.17, 23.17, 32.83),
}
NOISY_NEUTRAL_EER = {  # table VIII
    3: {"HWY": 49.33, "LCR": 46.33, "PNK": 48.83},
    12: {"HWY": 45.49, "LCR": 42.50, "PNK": 49.33},
}
NOISY_EER = {
    3: (53.33, 54.17, 54.17, 48.33, 53.00, 51.50, 48.99, 48.00, 50.17),
    12: (51.33, 52.67, 56.17, 49.50, 49.30, 50.00, 44.67, 52.16, 51.50),
}
# Tables IX and XI, by whether the detector gates: a row for each adaptation, with the neutral test
# first. The last row of table IX is not legible in our copy, so its other cells get the means.
# Table XI's last three rows are put together from cells that lie scattered in the text.
_MATRICES = {
    False: (
        (21.3, 9.35, 10.2, 17.39, 10.58, 12.11, 15.7, 13.62, 14.73, 18.13),
        (25.06, 13.18, 7.36, 8.87, 10.43, 10.46, 14.08, 13.19, 13.78, 12.9),
        (35.21, 16.04, 9.43, 6.37, 11.11, 9.69, 8.08, 20.39, 12.58, 10.39),
        (22.31, 11.63, 9.88, 12.34, 5.62, 8.46, 13.49, 8.22, 11.54, 11.49),
        (28.79, 10.83, 11.22, 14.19, 6.82, 4.32, 9.89, 9.76, 7.55, 9.26),
        (33.07, 18.44, 9.33, 10.12, 12.12, 4.95, 3.12, 16.57, 10.24, 6.75),
        (18.5, 14.85, 12.86, 18.2, 8.39, 7.86, 14.44, 3.61, 5.61, 8.53),
        (24.24, 14.18, 14.72, 18.25, 11.67, 10.61, 13.44, 6.52, 1.29, 5.11),
    ),
    True: (
        (8.89, 13.65, 11.87, 17.36, 14.67, 14.68, 16.42, 18.32, 18.87, 18.85),
        (7.87, 16.15, 12.11, 11.28, 14.82, 13.74, 14.72, 16.25, 18.37, 14.32),
        (8.39, 18.15, 13.08, 8.96, 15.68, 13.03, 10.29, 18.78, 18.15, 13.19),
        (9.39, 15.04, 12.17, 12.51, 12.26, 11.17, 15.29, 13.79, 14.07, 12.42),
        (8.12, 14.38, 14.42, 16.61, 14.57, 11.17, 12.6, 15.3, 14.03, 13.14),
        (7.8, 18.89, 14.05, 12.64, 18.87, 11.39, 7.39, 17.25, 16.49, 11.05),
        (9.19, 16.4, 13.85, 18.62, 13.43, 10.55, 15.93, 11.58, 9.37, 10.54),
        (9.05, 15.55, 17.55, 18.97, 17.22, 13.65, 17.0, 12.7, 9.26, 7.5),
        (8.45, 15.44, 18.26, 18.34, 15.97, 13.94, 13.62, 13.33, 10.8, 6.97),
    ),
}
MEAN_EER = {  # from the text; the neutral ones follow from table XII
    False: {"neutral": 26.6, "matched": 4.75, "mismatched": 12.37},
    True: {"neutral": 8.57, "matched": 10.37, "mismatched": 14.7},
}
BY_ADAPTATION_SECONDS = {  # table X, adapted on LCR1
    3: (17.82, 16.58, 18.97, 10.8, 14.0, 18.89, 13.19, 16.85, 17.42),
    9: (12.78, 11.04, 14.0, 7.0, 9.6, 15.22, 9.2, 12.68, 12.75),
    15: _MATRICES[False][3][1:],
}
NEUTRAL_GAIN = {False: -280.0, True: -22.46}  # table XII
GAIN = {
    False: (50.35, 76.26, 82.55, 76.08, 85.76, 89.24, 78.97, 94.43, 94.58),
    True: (27.51, 60.94, 75.45, 47.83, 63.17, 74.52, 32.56, 60.03, 78.77),
}


def of(condition: str, figures: Sequence[float]) -> float:
    """A condition's figure, from those of the paper's nine."""
    place = _place(condition)
    return fmean(figures) if place is None else figures[place]


def noisy_neutral_eer(noise: str, test_seconds: int) -> float:
    figures = NOISY_NEUTRAL_EER[test_seconds]
    return figures.get(noise.upper()) or fmean(figures.values())


def adapted_eer(adaptation: str, test: str | None, gated: bool) -> float:
    """A cell of table IX or XI. A `test` of None is the neutral one."""
    row, column = _place(adaptation), -1 if test is None else _place(test)
    if row is not None and column is not None and row < len(_MATRICES[gated]):
        return _MATRICES[gated][row][column + 1]
    if row is not None and row == column:
        return round(CLEAN_EER[12][row] * (1 - GAIN[gated][row] / 100), 2)
    kind = "neutral" if test is None else "matched" if test == adaptation else "mismatched"
    return MEAN_EER[gated][kind]


def eer_by_adaptation_seconds(adaptation: str, test: str, seconds: int) -> float:
    """A cell of table X, or else its matched cell or the mean of its mismatched ones."""
    figures, own = BY_ADAPTATION_SECONDS[seconds], NAMES.index("LCR1")
    if _place(adaptation) == own:
        return of(test, figures)
    return figures[own] if test == adaptation else fmean(figures[:own] + figures[own + 1 :])


def _place(condition: str) -> int | None:
    name = re.sub(r"\W|_", "", condition).upper()
    return NAMES.index(name) if name in NAMES else None
