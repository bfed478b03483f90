"""Made-up voiceprints with a known centre and effort shift, and a made-up encoder."""

import numpy as np
import onnx
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from stentor.backend.voiceprint import Condition, Known, Voiceprint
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
    """`noise` is how much a recording differs from its speaker, whose own size is 1."""

    def __init__(self, seed, noise=0.6):
        self.random, self.noise = np.random.default_rng(seed), noise
        self.centre, self.shift = 0.6 * self.direction(), 1.0 * self.direction()
        self.voices = {}

    def direction(self):
        return unit(self.random.normal(size=SIZE))

    def say(self, name, level=0.0, seconds=3.0):
        calm, loud = self.voices.setdefault(name, (self.direction(), self.direction()))
        vector = self.centre + calm + level * (self.shift + 0.8 * loud)
        vector = unit(vector + self.noise * self.direction()).astype(np.float32)
        effort = Effort.detected(level, 120.0)
        return Voiceprint({c.key: vector for c in Condition}, Condition.CLEAN, seconds, effort)

    def people(self, names, levels=(0, 0, 0, 0), **labels):
        return [
            [Known(self.say(n, level), str(n), "m", **labels) for level in levels] for n in names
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
