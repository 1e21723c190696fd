"""export_for_placement.py NAME PATH: writes one of the models that the profiles are scored on."""

import sys

import torch
import torchvision
import transformers


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result = self.model(x)
        if isinstance(result, list):  # A detector's, with one entry for each image.
            result = result[0]
        return next(iter(result.values())) if isinstance(result, dict) else result


def model_and_input(name: str) -> tuple[torch.nn.Module, torch.Tensor]:
    image = torch.zeros(1, 3, 224, 224)
    if name == "t5_encoder":
        encoder = transformers.T5EncoderModel.from_pretrained("google-t5/t5-small")
        return encoder, torch.zeros(1, 64, dtype=torch.int64)
    if name == "dinov2":
        return transformers.AutoModel.from_pretrained("facebook/dinov2-small"), image
    if name == "distilgpt2":
        decoder = transformers.AutoModel.from_pretrained("distilbert/distilgpt2", use_cache=False)
        return decoder, torch.zeros(1, 32, dtype=torch.int64)
    if name == "wav2vec2":
        speech = transformers.AutoModel.from_pretrained("facebook/wav2vec2-base-960h")
        return speech, torch.zeros(1, 16000)
    # Placement goes by the architecture, so torchvision's need no trained weights.
    untrained = {"weights_backbone": None} if name.startswith(("lraspp", "ssdlite")) else {}
    return torchvision.models.get_model(name, **untrained), image


if __name__ == "__main__":
    torch.manual_seed(0)
    model, example = model_and_input(sys.argv[1])
    torch.onnx.export(FirstOutput(model).eval(), (example,), sys.argv[2], opset_version=17)
