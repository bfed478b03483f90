"""Made-up voiceprints with a known centre and effort shift, and a made-up encoder."""

import numpy as np
import onnx
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from stentor.backend.voiceprint import FAST, SLOW, Condition, Known, QualityMeasures, Voiceprint
from stentor.base.arrays import unit
from stentor.effort.estimate import Effort
from stentor.encoders.protocol import Encoder
from stentor.encoders.registry import NAMED, Model

SIZE = 192


class Cosine(Encoder):
    size = SIZE

    def embed(self, speech):
        raise NotImplementedError


MODEL = Model("planted", "", NAMED["campplus"], Cosine())


class World:
    """`noise` is how much a recording differs from its speaker, whose own size is 1.

    A `channel` is a vector that is added to all that comes over it, copies included.
    """

    def __init__(self, seed, noise=0.6):
        self.random, self.noise = np.random.default_rng(seed), noise
        self.centre, self.shift = 0.5 * self.direction(), 1.0 * self.direction()
        self.voices = {}

    def direction(self):
        return unit(self.random.normal(size=SIZE))

    def say(self, name, level=0.0, seconds=3.0, channel=0, narrow=False, notes=()):
        calm, loud, slow, fast = self.voices.setdefault(name, [self.direction() for _ in range(4)])
        common, voice = self.centre + level * self.shift + channel, calm + 0.8 * level * loud

        def heard(own):
            return unit(common + own + self.noise * self.direction()).astype(np.float32)

        vector = heard(voice)
        embeddings = {c.key: vector for c in Condition}
        embeddings |= {
            SLOW: heard(0.45 * voice + 0.9 * slow),
            FAST: heard(0.45 * voice + 0.9 * fast),
        }
        quality = QualityMeasures(float(vector @ embeddings[FAST]), 10.0, 0.0 if narrow else 8.0)
        condition = Condition.NARROWBAND if narrow else Condition.CLEAN
        return Voiceprint(
            embeddings, condition, seconds, Effort.detected(level, 120.0), quality, notes
        )

    def people(self, names, levels=(0, 0, 0, 0), session=None, **how):
        return [
            [Known(self.say(n, level, **how), str(n), "m", session) for level in levels]
            for n in names
        ]


reflections = st.lists(st.floats(-0.9, 0.9), min_size=12, max_size=12)


def stable_polynomial(coefficients):
    polynomial = np.ones(1)
    for k in coefficients:
        polynomial = np.r_[polynomial, 0] + k * np.r_[0, polynomial[::-1]]
    return polynomial


MATRIX = np.random.default_rng(0).normal(size=(80, 16)).astype(np.float32)
SHERPA = {
    "framework": "wespeaker",
    "language": "English",
    "sample_rate": "16000",
    "output_dim": "16",
    "normalize_samples": "0",
}


def small_onnx_encoder(metadata=None, *, takes="feats", bands=80, pooled=True):
    """A small model: the mean over time of the ReLU of a projection."""
    nodes = [
        helper.make_node("MatMul", [takes, "matrix"], ["projected"]),
        helper.make_node("Relu", ["projected"], ["frames" if pooled else "embs"]),
        *[helper.make_node("ReduceMean", ["frames"], ["embs"], axes=[1], keepdims=0)] * pooled,
    ]
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info(takes, onnx.TensorProto.FLOAT, ["B", "T", bands])],
        [helper.make_tensor_value_info("embs", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(MATRIX, "matrix")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=7)
    helper.set_model_props(model, metadata or {})
    return model
