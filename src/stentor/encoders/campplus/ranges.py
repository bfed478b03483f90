"""The range that each of the network's tensors needs, for quantising it.

The checkpoint's running statistics speak for its makers' training speech, so they give the trunk's
ranges. The head's tails are long, and are observed on a few clips.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stentor.base.arrays import Floats
from stentor.encoders.campplus.builder import INPUT
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights
from stentor.encoders.campplus.fast import FastNetwork
from stentor.encoders.campplus.network import BLOCKS, TDNN, Network
from stentor.encoders.session import Session

PLACES_A_CLIP = 64
HEAD_SHARE = 0.85  # of the clips, which a channel of the head holds with no saturation
DEVIATIONS, GATED_DEVIATIONS = 7, 10  # from the mean; a gate makes the tails longer
GROWTH = 32  # channels that a dense layer adds


@dataclass(frozen=True, eq=False)
class Range:
    """A tensor's ends for each channel, and a `sample` of its values: (places, channels)."""

    low: Floats
    high: Floats
    sample: Floats


def find_ranges(weights: Weights, clips: Iterable[Floats]) -> dict[str, Range]:
    """The range of every layer's output, by its name. `clips` are the network's inputs."""
    network = _Watched(weights)
    network.forward(INPUT)
    graph = network.graph.serialise([1, "T", BANDS], [3, SIZE], {}, list(network.outputs.values()))
    session, random = Session(graph, "CAM++"), np.random.default_rng(0)
    seen: dict[str, list[tuple[Floats, ...]]] = {name: [] for name in network.outputs}
    for features in clips:
        for each, output in zip(seen.values(), session.run_all(features[None])[1:], strict=True):
            x = output.reshape(output.shape[1], -1)
            each.append((x.min(1), x.max(1), x.T[random.integers(x.shape[1], size=PLACES_A_CLIP)]))
    ranges = {}
    for name, each in seen.items():
        lows, highs, samples = zip(*each, strict=True)
        share = HEAD_SHARE if name.startswith("head.") else 1
        ends = np.quantile(lows, 1 - share, axis=0), np.quantile(highs, share, axis=0)
        ranges[name] = Range(*ends, np.concatenate(samples))
    for name, low, high in _trained_ranges(network):
        ranges[name] = replace(ranges[name], low=low, high=high)
    return ranges


def _trained_ranges(network: Network[Any]) -> Iterator[tuple[str, Floats, Floats]]:
    weights = network.weights

    def after_relu(norm: str) -> tuple[Floats, Floats]:
        mean, deviation = weights[f"{norm}.bias"], abs(weights[f"{norm}.weight"])
        return 0 * mean, np.maximum(mean + DEVIATIONS * deviation, deviation / 10)

    first = TDNN
    for block, (count, _) in enumerate(BLOCKS, 1):
        layers = [f"xvector.block{block}.tdnnd{layer}" for layer in range(1, count + 1)]
        norms = [f"{layer}.nonlinear1.batchnorm" for layer in layers]
        norms.append(f"xvector.transit{block}.nonlinear.batchnorm")
        mean, variance = weights[f"{norms[-1]}.running_mean"], weights[f"{norms[-1]}.running_var"]
        sizes = [len(mean) - GROWTH * count] + [GROWTH] * count
        reach = np.repeat([DEVIATIONS] + [GATED_DEVIATIONS] * count, sizes) * np.sqrt(variance)
        # Only a norm and a ReLU read the state, so all values under the lowest knee are alike.
        lowest = np.full(len(mean), np.inf)
        for scale, offset in map(network.affine, norms):
            knees = np.where(scale > 0, -offset / scale, -np.inf)
            lowest[: len(knees)] = np.minimum(lowest[: len(knees)], knees)
        low, high = lowest.clip(mean - reach, mean + 0.8 * reach), mean + reach + 1e-9
        names, cuts = [first, *(f"{layer}.cam_layer" for layer in layers)], np.cumsum(sizes[:-1])
        yield from zip(names, np.split(low, cuts), np.split(high, cuts), strict=True)
        for layer in layers:
            yield f"{layer}.linear1", *after_relu(f"{layer}.nonlinear2.batchnorm")
        first = f"xvector.transit{block}.linear"
    yield first, *after_relu("xvector.out_nonlinear.batchnorm")


class _Watched(FastNetwork):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.outputs: dict[str, str] = {}

    def unit(self, x: str, conv: str, norm: str | None, **options: Any) -> str:
        return self.outputs.setdefault(conv, super().unit(x, conv, norm, **options))

    def merge(self, x: str, y: str, name: str) -> str:
        return self.outputs.setdefault(name, super().merge(x, y, name))

    def gated(self, h: str, local: str, name: str) -> str:
        return self.outputs.setdefault(name, super().gated(h, local, name))
