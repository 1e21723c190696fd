"""The models that faults are planted in."""

import os
from pathlib import Path

import numpy as np
from mutants import Arrays, Lab, Subject

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("IRSCOPE_CORPUS", ROOT.parent / "shared" / "corpus"))


def tokens(names: tuple[str, str, str], length: int, words: int) -> Arrays:
    ids = np.random.default_rng(0).integers(0, words, (1, length))
    return dict(zip(names, (ids, np.ones_like(ids), np.zeros_like(ids)), strict=True))


def in_both_float_types(lab: Lab, model: Path, inputs: Arrays | None = None) -> list[Subject]:
    return [
        Subject(model.stem, "f32", model, model, inputs or {}),
        Subject(model.stem, "fp16", lab.in_fp16(model), model, inputs or {}),
    ]


def own_subjects(lab: Lab) -> list[Subject]:
    return in_both_float_types(lab, ROOT / "samples" / "classifier.onnx")


def small_subjects(lab: Lab) -> list[Subject]:
    """Of the corpus. They take a fraction of a second each."""
    models = CORPUS / "models"
    plain = models / "micro_kws_fp32.onnx"
    qdq, qoperator = models / "micro_kws_qdq.onnx", models / "micro_kws_qoperator.onnx"
    rng = np.random.default_rng(0)
    speech: Arrays = {
        "input": rng.standard_normal((1, 576), dtype="f4"),
        "state": rng.standard_normal((2, 1, 128), dtype="f4"),
        "sr": np.array(16000),
    }
    sentence = tokens(("input_ids", "input_mask", "token_type_ids"), 8, 90)
    silero, scan = models / "silero_vad.onnx", models / "scan_lstm_cntk.onnx"
    return [
        *in_both_float_types(lab, models / "bert_toy.onnx", sentence),
        Subject("silero_vad", "f32", silero, silero, speech),
        Subject("scan_lstm_cntk", "f32", scan, scan),
        Subject("micro_kws_qdq", "int8", qdq, plain),
        Subject("micro_kws_qoperator", "int8", qoperator, qoperator),
    ]


def large_subjects(lab: Lab) -> list[Subject]:
    models = CORPUS / "models"
    pixels = np.clip(114 + 50 * np.random.default_rng(0).standard_normal((1, 3, 416, 416)), 0, 255)
    detector, faces = models / "deimv2_atto.onnx", CORPUS / "reports" / "retinaface_qdq.onnx"
    halves = models / "resnet8_fp16.onnx"
    return [
        *in_both_float_types(lab, models / "yolox_nano.onnx", {"images": pixels.astype("f4")}),
        *in_both_float_types(lab, models / "nanotrack_backbone.onnx"),
        Subject(
            "deimv2_atto", "f32", detector, detector, {"orig_target_sizes": np.array([[320, 320]])}
        ),
        Subject("resnet8_fp16", "fp16", halves, halves),
        Subject("retinaface_qdq", "int8", faces, faces),
    ]
