"""Fitting the two networks with PyTorch, which Stentor itself never needs."""

import numpy as np
import torch
from scipy import ndimage
from torch import nn
from torch.nn import functional

from stentor.audio.tcn import BANDS, Tcn
from vad_training.scenes import CUES, SPEECH, VOWEL, WHISPER


def centred(*dilations):
    return tuple((-each, 0, each) for each in dilations)


# Wide blocks look only back, which leaves 18 steps (0.36 s) of look-ahead.
VAD_TAPS = (*centred(1, 2, 4, 8), (-32, -16, 0), (-64, -32, 0), *centred(1, 2))
EFFORT_TAPS = centred(1, 2, 5)
CHANNELS = 64
STEPS_A_BATCH = 4_800


class Network(nn.Module):
    """`Tcn`, with batch normalisation that `folded` takes into the weights."""

    def __init__(self, inputs, taps, outputs):
        super().__init__()
        self.taps = taps
        sizes = [inputs, *[3 * CHANNELS] * len(taps)]
        self.layers = nn.ModuleList(nn.Linear(size, CHANNELS, bias=False) for size in sizes)
        self.norms = nn.ModuleList(nn.BatchNorm1d(CHANNELS, momentum=0.02) for _ in sizes)
        self.head = nn.Linear(CHANNELS, outputs)
        for norm in self.norms[1:]:
            nn.init.constant_(norm.weight, 0.4)

    def forward(self, inputs):
        """Take (steps, scenes, features) to (steps, scenes, outputs)."""
        steps, scenes = inputs.shape[:2]
        state = self.norms[0](self.layers[0](inputs.flatten(0, 1))).relu_()
        for taps, layer, norm in zip(self.taps, self.layers[1:], self.norms[1:], strict=True):
            state = state + norm(Convolution.apply(state, layer.weight, taps, scenes)).relu_()
        return self.head(state).unflatten(0, (steps, scenes))

    @torch.no_grad()
    def folded(self):
        weights, biases = [], []
        for layer, norm in zip(self.layers, self.norms, strict=True):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights.append((layer.weight.T * scale).numpy())
            biases.append((norm.bias - norm.running_mean * scale).numpy())
        head = self.head.weight.T.detach().numpy(), self.head.bias.detach().numpy()
        return Tcn(self.taps, (*weights, head[0]), (*biases, head[1]))


class Convolution(torch.autograd.Function):
    """Three products on shifted rows, without the copies that padding would make."""

    @staticmethod
    def forward(context, state, weight, taps, scenes):
        context.save_for_backward(state, weight)
        context.parts = [
            (
                slice(max(-tap, 0) * scenes, len(state) - max(tap, 0) * scenes),
                slice(max(tap, 0) * scenes, len(state) - max(-tap, 0) * scenes),
                slice(index * CHANNELS, (index + 1) * CHANNELS),
            )
            for index, tap in enumerate(taps)
            if abs(tap) * scenes < len(state)
        ]
        result = torch.zeros_like(state)
        for to, source, columns in context.parts:
            result[to].addmm_(state[source], weight[:, columns].T)
        return result

    @staticmethod
    def backward(context, gradient):
        state, weight = context.saved_tensors
        of_state, of_weight = torch.zeros_like(state), torch.zeros_like(weight)
        for to, source, columns in context.parts:
            of_state[source].addmm_(gradient[to], weight[:, columns])
            of_weight[:, columns] = gradient[to].T @ state[source]
        return of_state, of_weight, None, None


def orthogonalised(matrix):
    """The nearest matrix with singular values of about 1, by Muon's Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def fit(network, batch, loss_of, updates):
    """Muon for the hidden weights and Adam for the rest, at a rate that falls to nothing."""
    hidden = [layer.weight for layer in network.layers]
    momenta = [torch.zeros_like(weight) for weight in hidden]
    adam = torch.optim.Adam([*network.norms.parameters(), *network.head.parameters()])
    recent = []
    for update in range(1, updates + 1):
        rate = min(update / 50, 1, 1.4 * (1 - update / updates))
        inputs, labels = batch()
        loss = loss_of(network(inputs), labels)
        network.zero_grad()
        loss.backward()
        adam.param_groups[0]["lr"] = 0.005 * rate
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(hidden, momenta, strict=True):
                momentum.lerp_(weight.grad, 0.05)
                direction = orthogonalised(weight.grad.lerp(momentum, 0.95))
                weight.mul_(1 - 0.001 * rate).sub_(direction, alpha=0.02 * rate)
        recent.append(loss.item())
        if update % 500 == 0:
            print(f"update {update} of {updates}: loss {np.mean(recent[-500:]):.4f}", flush=True)
    return network.folded()


def tensors(inputs, labels, random, tilt):
    """Put time first, and tilt and shift each scene's band levels afresh."""
    inputs = torch.from_numpy(inputs).transpose(0, 1).contiguous().float()
    waves = np.cos(np.outer(np.arange(4), np.linspace(0, np.pi, BANDS)))
    inputs[..., :BANDS] += torch.from_numpy(random.normal(0, tilt, (inputs.shape[1], 4)) @ waves)
    return inputs, torch.from_numpy(labels).transpose(0, 1)


def fit_vad(inputs, labels, updates, random):
    """Fit to `features` (scenes, steps, 118). Vowels are a second output, in training alone."""

    def batch():
        steps = random.choice([50, 100, 150, 150, 300, 300])
        scenes = random.integers(len(inputs), size=(STEPS_A_BATCH // steps, 1))
        at = random.integers(inputs.shape[1] - steps + 1, size=scenes.shape) + np.arange(steps)
        return tensors(inputs[scenes, at], labels[scenes, at], random, 0.1)

    def loss_of(outputs, labels):
        losses = functional.binary_cross_entropy_with_logits(
            outputs, labels[..., [SPEECH, VOWEL]], reduction="none"
        )
        return losses[..., 0].mean() + 0.2 * losses[..., 1].mean()

    both = fit(Network(inputs.shape[-1], VAD_TAPS, 2), batch, loss_of, updates)
    weights, biases = both.weights[-1][:, :1], both.biases[-1][:1]
    return Tcn(VAD_TAPS, (*both.weights[:-1], weights), (*both.biases[:-1], biases))


def fit_effort(inputs, labels, updates, random):
    """Fit to the speech of the scenes with its margins, joined as in `Speech.power`."""
    kept = np.flatnonzero(ndimage.maximum_filter1d(labels[..., SPEECH], 5, axis=1))
    inputs, labels = inputs.reshape(-1, inputs.shape[-1]), labels.reshape(-1, labels.shape[-1])
    usual = labels[labels[:, VOWEL] > 0, CUES].mean(axis=0, dtype=float)

    def batch():
        at = kept[random.integers(len(kept) - 40, size=(STEPS_A_BATCH // 40, 1)) + np.arange(40)]
        return tensors(inputs[at], labels[at], random, 0.04)

    def loss_of(outputs, labels):
        losses = functional.binary_cross_entropy_with_logits(
            outputs[..., :2], labels[..., [VOWEL, WHISPER]], reduction="none"
        )
        voiced = labels[..., VOWEL] * (1 - labels[..., WHISPER])
        errors = functional.smooth_l1_loss(
            outputs[..., 2:], labels[..., CUES], reduction="none", beta=0.2
        )
        cues = (errors @ torch.tensor([1, 1, 2.0]) * voiced).sum() / voiced.sum()
        whisper = (losses[..., 1] * labels[..., VOWEL]).sum() / labels[..., VOWEL].sum()
        return 0.5 * losses[..., 0].mean() + whisper + cues

    network = Network(inputs.shape[-1], EFFORT_TAPS, 5)
    network.head.bias.data[2:] = torch.from_numpy(usual)
    network.head.weight.data *= 0.1
    return fit(network, batch, loss_of, updates)
