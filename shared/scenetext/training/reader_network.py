"""The recogniser: residual convolutions down to one row, more along it, then CTC.

It has no recurrence or attention, so a token of any length costs in proportion and reads as well
as a short one. A step sees about four letters to each side.
"""

import string
import unicodedata

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenetext.stages.reading.strips import Kind

_ACCENTED = (
    "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćċčďđēėęěğġģħīįķĺļľłńņňőœŕřśşšťūůűųŵŷźżžșț"
    "ĩũơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
)
ALPHABET = (
    f" {string.digits}{string.ascii_letters}{string.punctuation}"
    f"€£¥¢₹₫₩₽₺§©®™°±×÷¿¡«»•−–—ßıİ{_ACCENTED}{_ACCENTED.upper()}"
)
"""Class 0 is the blank, and class i + 1 is `ALPHABET[i]`."""
_WIDE, _NARROW = 256, 128


class _Layer(nn.Module):
    """Convolution, norm and ReLU, added to its input if it is `residual`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: tuple[int, int],
        stride: int = 1,
        residual: bool = False,
    ) -> None:
        super().__init__()
        padding = ((size[0] - 1) // 2, (size[1] - 1) // 2)
        self.conv = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.residual = residual
        nn.init.constant_(self.norm.weight, 0.5 if residual else 1)

    def forward(self, features: Tensor, mask: Tensor | None = None) -> Tensor:
        output: Tensor = self.norm(self.conv(features))
        if mask is not None:
            repeats = output.shape[3] // mask.shape[1]
            output = output * mask.repeat_interleave(repeats, 1).to(output.dtype)[:, None, None]
        return features + output.relu_() if self.residual else output.relu_()


def _parts() -> Tensor:
    """For each class, which parts it has: itself, its letter, its case and its accents.

    A class's weights are the sum of its parts', so that a rare letter learns from common ones.
    """
    classes = [{"blank"}]
    for character in ALPHABET:
        base, *accents = list(unicodedata.normalize("NFD", character))
        case = {f"letter {base.lower()}", f"upper {base.isupper()}"} if base.isalpha() else set()
        classes.append({character, base, *accents, *case})
    parts = sorted(set().union(*classes))
    return torch.tensor([[float(part in own) for part in parts] for own in classes])


class ReaderNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.planes = nn.ModuleList(
            [
                _Layer(1, 32, (4, 4), 2),
                _Layer(32, 64, (3, 3), 2),
                _Layer(64, 64, (3, 3), residual=True),
                _Layer(64, 128, (3, 3), 2),
                *(_Layer(128, 128, (3, 3), residual=True) for _ in range(2)),
            ]
        )
        self.row = nn.ModuleList(
            [
                _Layer(4 * 128, _WIDE, (1, 1)),
                *(_Layer(_WIDE, _WIDE, (1, 3), residual=True) for _ in range(4)),
            ]
        )
        self.steps = _Layer(_WIDE, 2 * _NARROW, (1, 1))
        self.parts = nn.Buffer(_parts(), persistent=False)
        self.head = nn.Linear(_NARROW, self.parts.shape[1])
        self.head_kind = nn.Linear(_WIDE, len(Kind))
        with torch.no_grad():
            self.head.weight *= 0.3
            self.head.bias[self.parts[0].argmax()] = 6

    def forward(self, strips: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(n, 1, 32, w) strips to logits: (n, w / 4, classes), and (n, w / 8, len(Kind)).

        A strip may hold many words, if the (n, w / 8) `mask` is 0 in a gap after each. Each word
        then gives what it would alone, and no arithmetic is spent on padding.
        """
        features = strips
        for layer in self.planes:
            features = layer(features, mask)
        features = features.permute(0, 3, 2, 1).flatten(2)[:, None].permute(0, 3, 1, 2)
        for layer in self.row:
            features = layer(features, mask)
        steps = self.steps(features).permute(0, 2, 3, 1).reshape(strips.shape[0], -1, _NARROW)
        weight, bias = self.parts @ self.head.weight, self.parts @ self.head.bias
        kinds = self.head_kind(features.permute(0, 2, 3, 1).flatten(1, 2))
        return functional.linear(steps, weight, bias), kinds
