"""Whisper-tiny's encoder, by PyTorch's default exporter: `python export_whisper.py OUT.onnx`."""

import sys

import torch
from transformers import WhisperModel

encoder = WhisperModel.from_pretrained("openai/whisper-tiny").encoder.eval()
torch.onnx.export(
    encoder,
    (torch.zeros(1, 80, 3000),),
    sys.argv[1],
    input_names=["input_features"],
    output_names=["last_hidden_state"],
    external_data=False,
)
