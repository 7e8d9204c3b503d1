"""A depthwise convolution that trains fast on a CPU.

torch's backward pass takes a slow general path when such a convolution is strided or 5x5. That
path was two thirds of a whole training step.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenetext.core.kernels import kernel


@kernel
def _filter_gradient(image: np.ndarray, gradient: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Both arrays are (n, h, w, channels); the result is (size, size, channels)."""
    count, height, width, channels = gradient.shape
    total = np.zeros((size, size, channels), np.float32)
    for n in range(count):
        for y in range(height):
            for row in range(size):
                source_y = y * stride + row - size // 2
                if not 0 <= source_y < image.shape[1]:
                    continue
                for x in range(width):
                    for column in range(size):
                        source_x = x * stride + column - size // 2
                        if 0 <= source_x < image.shape[2]:
                            for c in range(channels):
                                pixel = image[n, np.uintp(source_y), np.uintp(source_x), c]
                                total[row, column, c] += pixel * gradient[n, y, x, c]
    return total


def _channels_last(tensor: Tensor) -> np.ndarray:
    return tensor.detach().permute(0, 2, 3, 1).float().contiguous().numpy()


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, image: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(image, weight)
        ctx.stride = stride
        channels, _, size, _ = weight.shape
        return functional.conv2d(
            image, weight.to(image.dtype), None, stride, size // 2, 1, channels
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        image, weight = ctx.saved_tensors
        channels, _, size, _ = weight.shape
        spread = gradient
        if ctx.stride > 1:
            spread = torch.zeros_like(image)
            spread[:, :, :: ctx.stride, :: ctx.stride] = gradient
        flipped = weight.flip(2, 3).to(spread.dtype)
        to_image = functional.conv2d(spread, flipped, None, 1, size // 2, 1, channels)
        sums = _filter_gradient(_channels_last(image), _channels_last(gradient), size, ctx.stride)
        return to_image, torch.from_numpy(sums).permute(2, 0, 1).unsqueeze(1), None


class DepthwiseConv2d(nn.Conv2d):
    def __init__(self, channels: int, size: int, stride: int) -> None:
        super().__init__(channels, channels, size, stride, size // 2, groups=channels, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu):
            return super().forward(input)
        output: Tensor = _Convolve.apply(input, self.weight, self.stride[0])
        return output
