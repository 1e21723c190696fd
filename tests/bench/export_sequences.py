"""Seeded models over sequences: `python export_sequences.py OUT/lstm.onnx`, or conv1d.onnx."""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn


class Tagger(nn.Module):  # type: ignore[misc]
    """Two bidirectional LSTM layers, as speech and text recognisers have."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(80, 256, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(512, 64)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(x)[0])


class Block(nn.Module):  # type: ignore[misc]
    """As in vocoders: a dilated convolution behind a norm over time that is written out."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.scale, self.shift = (nn.Parameter(torch.rand(1, width, 1)) for _ in range(2))
        self.conv = nn.Conv1d(width, width, 3, dilation=dilation, padding=dilation)

    def forward(self, x: Tensor) -> Tensor:
        centred = x - x.mean(2, keepdim=True)
        normal = centred / torch.sqrt((centred * centred).mean(2, keepdim=True) + 1e-5)
        return x + self.conv(nn.functional.leaky_relu(normal * self.scale + self.shift, 0.1))


torch.manual_seed(0)
if Path(sys.argv[1]).stem == "lstm":
    model, sample = Tagger(), torch.zeros(1, 200, 80)
else:
    blocks = [Block(128, dilation) for dilation in (1, 3, 5) * 4]
    model = nn.Sequential(nn.Conv1d(80, 128, 7, padding=3), *blocks, nn.Conv1d(128, 1, 7))
    sample = torch.zeros(1, 80, 2000)
torch.onnx.export(model.eval(), (sample,), sys.argv[1], dynamo=False, input_names=["x"])
