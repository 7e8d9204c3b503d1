"""The dense network: MobileNetV4-conv-small with a slim top-down decoder to stride 4.

The backbone is plain convolutions and ReLU, which ONNX Runtime fuses well. It has no global
pooling, so a tile gives the same answer as the whole picture. Its attribute names follow the
published ImageNet weights, so that they load without a translation table.
"""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenetext.stages.textmap.channels import Channel
from scenetext.training.depthwise import DepthwiseConv2d

IMAGENET_WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_IMAGENET_MEAN = (123.675, 116.28, 103.53)
_IMAGENET_DEVIATION = (58.395, 57.12, 57.375)
_PRIOR = (-3.0, -2.0, -3.5, 1.8, 0.9, 0.0, -3.0)
"""Each channel's usual value: mostly background, and upright words about 24 px high."""


def _conv(
    inputs: int,
    outputs: int,
    size: int = 1,
    stride: int = 1,
    *,
    depthwise: bool = False,
    relu: bool = True,
    norm: str = "bn",
) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    if depthwise:
        layers["conv"] = DepthwiseConv2d(inputs, size, stride)
    else:
        layers["conv"] = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    layers[norm] = nn.BatchNorm2d(outputs)
    if relu:
        layers["relu"] = nn.ReLU(inplace=True)
    return nn.Sequential(layers)


class _Bottleneck(nn.Sequential):
    """The universal inverted bottleneck. A kernel size of 0 leaves that convolution out."""

    def __init__(self, inputs: int, wide: int, outputs: int, start: int, mid: int, stride: int = 1):
        super().__init__()
        self.residual = stride == 1 and inputs == outputs
        if start:
            self.dw_start = _conv(inputs, inputs, start, depthwise=True, relu=False)
        self.pw_exp = _conv(inputs, wide)
        if mid:
            self.dw_mid = _conv(wide, wide, mid, stride, depthwise=True)
        self.pw_proj = _conv(wide, outputs, relu=False)

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input)
        return input + output if self.residual else output


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


class TextmapNetwork(nn.Module):
    """uint8 RGB, (n, h, w, 3) with sides that 32 divides, to (n, len(Channel), h/4, w/4)."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor(_IMAGENET_MEAN).view(1, 3, 1, 1))
        self.gain = nn.Buffer(1 / torch.tensor(_IMAGENET_DEVIATION).view(1, 3, 1, 1))
        self.conv_stem = nn.Conv2d(3, 32, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(32)
        # The first layer's edge and colour filters serve as they are, and are the dearest to train.
        self.conv_stem.requires_grad_(False)
        self.bn1.requires_grad_(False)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(_conv(32, 32, 3, 2, norm="bn1"), _conv(32, 32, norm="bn1")),
                nn.Sequential(_conv(32, 96, 3, 2, norm="bn1"), _conv(96, 64, norm="bn1")),
                nn.Sequential(
                    _Bottleneck(64, 192, 96, 5, 5, stride=2),
                    *(_Bottleneck(96, 192, 96, 0, 3) for _ in range(4)),
                    _Bottleneck(96, 384, 96, 3, 0),
                ),
                nn.Sequential(
                    _Bottleneck(96, 576, 128, 3, 3, stride=2),
                    _Bottleneck(128, 512, 128, 5, 5),
                    _Bottleneck(128, 512, 128, 0, 5),
                    _Bottleneck(128, 384, 128, 0, 5),
                ),
            ]
        )
        self.from32 = _conv(128, 64)
        self.from16 = _conv(96, 64)
        self.mix16 = nn.Sequential(_conv(64, 64, 5, depthwise=True, relu=False), _conv(64, 48))
        self.from8 = _conv(64, 48)
        self.mix8 = _conv(48, 32, 3)
        self.mix4 = nn.Sequential(_conv(32, 32, 3, depthwise=True, relu=False), _conv(32, 32))
        self.from4 = _conv(32, 32)
        self.head = nn.Conv2d(32, len(Channel), 1)
        self.head.bias = nn.Parameter(torch.tensor(_PRIOR))

    def forward(self, pixels: Tensor) -> Tensor:
        # Whole rows at a time: arithmetic along an axis of three is several times slower.
        rows = pixels.flatten(2) - self.mean.flatten().repeat(pixels.shape[2])
        planes = rows.view(pixels.shape).permute(0, 3, 1, 2)
        return self.after_stem(functional.conv2d(planes, *self.stem_filters(), 2, 1).relu_())

    def stem_filters(self) -> tuple[Tensor, Tensor]:
        """The fixed first layer as one weight and one bias, for pixels less their mean."""
        norm = self.bn1
        assert norm.running_mean is not None and norm.running_var is not None
        factor = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight = self.conv_stem.weight * self.gain * factor.view(-1, 1, 1, 1)
        return weight, norm.bias - norm.running_mean * factor

    def after_stem(self, stem: Tensor) -> Tensor:
        stride4 = self.blocks[0](stem)
        stride8 = self.blocks[1](stride4)
        stride16 = self.blocks[2](stride8)
        top = self.from32(self.blocks[3](stride16))
        top = self.mix16(self.from16(stride16) + _doubled(top))
        top = self.mix8(self.from8(stride8) + _doubled(top))
        top = self.mix4(self.from4(stride4) + _doubled(top))
        maps: Tensor = self.head(top)
        return maps

    def load_imagenet_backbone(self) -> None:
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        weights = load_file(hf_hub_download(IMAGENET_WEIGHTS, "model.safetensors"))
        ours = self.state_dict()
        backbone = [name for name in ours if name.startswith(("conv_stem", "bn1", "blocks"))]
        self.load_state_dict(ours | {name: weights[name] for name in backbone})
