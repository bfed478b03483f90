"""Fit the calibration on a model's card, and test it with a corpus and a channel family left out.

    python tools/fit_calibration.py DATA campplus --cache FOLDER --left-out constants.json

It prints the card's new ``[calibration]`` tables, and then the left-out figures. The terms to
weigh are those that the card has now. docs/calibration.md describes the method.
"""

import argparse
import json
from dataclasses import asdict, astuple, replace
from pathlib import Path

import numpy as np
from calibration_data import CHANNELS, CORPORA, extract, groups_of
from scipy.optimize import minimize

from stentor.backend.calibration import Bounds, Calibration, Expectation, Matches
from stentor.base.arrays import sigmoid
from stentor.encoders.registry import load_model
from stentor.stats.elub import elub
from stentor.stats.metrics import measure

TABLES = ("impostor_mean", "log_separation", "log_spread", "log_floor_decay")
# The loss is the cross-entropy at these prior log odds, by weight. -4 is a name among a crew.
PRIORS = {-4.0: 3.0, -2.0: 2 / 3, 0.0: 0.5, 2.0: 0.5}
LIKELIHOOD_WEIGHT = 0.1  # keeps the expected scores near the real ones
# Each group pays for being nearly wrong about more strangers, or more speakers, than these shares.
ERROR_LIMITS, ERROR_PENALTY = (0.005, 0.04), 3.2
CLEAN_WEIGHT = 14  # of a group of clean trials, which most users have
BEST = "crew", "normal"  # the store and the effort of the strongest trials
DECISION_ODDS, WRONG_ODDS = 9, 3  # between them is a margin for unforeseen channels
MOST_TRIALS = 60, 40  # of a group's impostor and target trials


class Trials:
    """An even sample of groups' trials, with the weights that make each group count once."""

    def __init__(self, calibration, groups):
        random, rows, weights = np.random.default_rng(0), [], []
        for group in groups:
            weight = CLEAN_WEIGHT if group.families == ("clean", "clean") else 1
            for target, most in enumerate(MOST_TRIALS):
                drawn = random.permutation(np.flatnonzero(group.target == target))[: most * weight]
                rows.append((group, drawn))
                weights.append(weight)
        matches = Matches.join(group.matches[drawn] for group, drawn in rows)
        sizes = [len(drawn) for _, drawn in rows]
        self.cell = np.repeat(np.arange(len(rows)), sizes)  # a group's impostors, or its targets
        self.target = self.cell % 2 == 1
        self.cell_weight = np.array(weights) / sum(weights)
        self.weight = (self.cell_weight / sizes).astype(np.float32)[self.cell]
        self.terms, self.scores = (
            calibration.terms(matches),
            calibration.standardised(matches.score),
        )
        self.among = np.concatenate([g.candidates[drawn] for g, drawn in rows]).astype(np.float32)
        rivals = [calibration.standardised(g.matches.score[~g.target]).mean() for g, _ in rows]
        # A model whose lower bound hardly lets it rule anybody out needs no margin for that.
        spared = self.target & (calibration.bounds.lowest > 0.5 / DECISION_ODDS)
        self.wrong_log_odds = np.log(np.where(spared, DECISION_ODDS, WRONG_ODDS), dtype=np.float32)
        self.rival_scores = np.array(rivals, np.float32)[self.cell]

    def cost(self, calibration, expected):
        """The objective, and each trial's share of its change for a small change of `expected`."""
        ratios = calibration.log_ratios_of(self.scores, expected)
        wrong = np.where(self.target, np.float32(-1), np.float32(1))
        entropy = sum(
            weight * sigmoid(-wrong * odds) * np.logaddexp(0, wrong * (ratios + odds))
            for odds, weight in PRIORS.items()
        )
        separation = self.target * expected.separation
        spread = np.hypot(expected.spread, calibration.separation_doubt * separation)
        likelihood = ((self.scores - expected.impostor - separation) / spread) ** 2 / 2
        likelihood += np.log(spread)
        rivals = self.target * np.exp(calibration.log_ratios_of(self.rival_scores, expected))
        mean = np.log((np.exp(ratios) + (self.among - 1) * rivals) / self.among)
        return entropy + LIKELIHOOD_WEIGHT * likelihood, sigmoid(
            4 * (wrong * mean - self.wrong_log_odds)
        )


def fit(start, groups):
    """Minimise the cross-entropy, with penalties for unlikely scores and for wrong decisions."""
    trials = Trials(start, groups)
    names = [list(getattr(start, table)) for table in TABLES]
    terms = [np.array([trials.terms[name] for name in each], np.float32) for each in names]
    terms += [np.ones((1, len(trials.scores)), np.float32)]
    cuts = np.cumsum([len(each) for each in terms])[:-1]
    limits = np.resize(ERROR_LIMITS, len(trials.cell_weight))

    def losses(mean, log_separation, log_spread, log_floor_decay, doubt):
        expected = Expectation(mean, *np.exp([log_separation, log_spread, log_floor_decay]))
        return trials.cost(replace(start, separation_doubt=doubt), expected)

    def objective(values):
        sums = [
            w.astype(np.float32) @ t for w, t in zip(np.split(values, cuts), terms, strict=True)
        ]
        loss, error = losses(*sums)
        rate = np.bincount(trials.cell, trials.weight * error) / trials.cell_weight
        excess = np.maximum(rate - limits, 0)
        smooth = np.hypot(excess, 0.01)
        price = (ERROR_PENALTY * excess / smooth).astype(np.float32)[trials.cell]
        gradient, step = [], np.float32(1e-3)
        for i, each in enumerate(terms):  # each trial's cost depends on its own five sums alone
            up, down = (losses(*sums[:i], sums[i] + h, *sums[i + 1 :]) for h in (step, -step))
            gradient.append(each @ (trials.weight * (up[0] - down[0] + price * (up[1] - down[1]))))
        total = trials.weight.astype(float) @ loss + ERROR_PENALTY * trials.cell_weight @ smooth
        return total, np.concatenate(gradient).astype(float) / (2 * step)

    first = [weight for table in TABLES for weight in getattr(start, table).values()]
    first += [start.separation_doubt]
    found = minimize(objective, first, jac=True, method="BFGS", options={"gtol": 1e-3}).x.round(3)
    *weights, doubt = (part.tolist() for part in np.split(found, cuts))
    tables = {
        t: dict(zip(n, w, strict=True)) for t, n, w in zip(TABLES, names, weights, strict=True)
    }
    return replace(start, **tables, separation_doubt=doubt[0])


def with_clean_self_score(calibration, groups):
    calm = [g for g in groups if (g.families, g.effort) == (("clean", "clean"), "normal")]
    medians = [np.median(calibration.standardised(g.matches.questioned[:, 0])) for g in calm]
    return replace(calibration, clean_self_score=round(float(np.median(medians)), 3))


def with_bounds(calibration, groups):
    """ELUB where the evidence is strongest, since only there do the bounds act.

    Trials are not independent, so the numbers of speakers and of their pairs bound it too.
    """
    best = [g for g in groups if (*g.families, g.store, g.effort) == ("clean", "clean", *BEST)]
    ratios = np.concatenate([calibration.log_ratios(group.matches) for group in best]) / np.log(10)
    lowest, highest = 10 ** np.array(elub(ratios, np.concatenate([g.target for g in best])))
    sides = {frozenset(pair) for g in best for pair in zip(g.known, g.questioned, strict=True)}
    speakers, pairs = np.bincount([len(each) for each in sides])[1:]
    found = max(lowest, 1 / speakers), min(highest, pairs)
    return replace(calibration, bounds=Bounds(*(float(f"{bound:.2g}") for bound in found)))


def left_out(calibration, groups):
    """Yield a corpus, a family of channels, and the constants that were fitted without either."""
    for corpus, family in sorted({(group.corpus, group.families[1]) for group in groups}):
        unseen = {family} - {"clean"}
        rest = [g for g in groups if g.corpus != corpus and not unseen & set(g.families)]
        yield corpus, family, fit(calibration, rest)


def as_card(calibration):
    facts = asdict(calibration) | {"bounds": list(astuple(calibration.bounds))}
    return {name: value for name, value in facts.items() if name not in ("cosine", "scale")}


def as_toml(calibration):
    facts = as_card(calibration)
    tables = {"calibration": {name: v for name, v in facts.items() if name not in TABLES}}
    tables |= {f"calibration.{table}": facts[table] for table in TABLES}
    return "\n".join(
        f"[{title}]\n" + "".join(f"{name} = {value}\n" for name, value in table.items())
        for title, table in tables.items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with speech/ and sounds/")
    parser.add_argument("model")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the voiceprints")
    parser.add_argument(
        "--without", action="append", default=[], help="a corpus that it trained on"
    )
    parser.add_argument("--left-out", type=Path, help="test too, and write those constants here")
    given = parser.parse_args()
    model, groups = load_model(given.model), []
    given.cache.mkdir(exist_ok=True)
    for corpus in (corpus for corpus in CORPORA if corpus not in given.without):
        numbers = range(-1, len(CHANNELS) if CORPORA[corpus][0] else 0)
        heard = {n: extract([model], given.data, corpus, n, given.cache)[0] for n in numbers}
        groups += groups_of(model, corpus, heard)
    fitted = with_bounds(fit(with_clean_self_score(Calibration.of(model), groups), groups), groups)
    print(as_toml(fitted))
    if given.left_out:
        constants = {}
        for corpus, family, apart in left_out(fitted, groups):
            constants[f"{corpus} {family}"] = as_card(apart)
            own = [g for g in groups if (g.corpus, g.families[1]) == (corpus, family)]
            costs = [
                np.mean(
                    [measure(c.bounds.apply(c.log_ratios(g.matches)), g.target).cllr for g in own]
                )
                for c in (fitted, apart)
            ]
            print(
                f"{corpus:10}{family:12}Cllr {costs[0]:.2f}; left out, {costs[1]:.2f}", flush=True
            )
        given.left_out.write_text(json.dumps(constants))


if __name__ == "__main__":
    main()
