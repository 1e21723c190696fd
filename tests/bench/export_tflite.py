"""Writes Keras models with random weights as .tflite files: export_tflite.py FOLDER FORM NAME...

FORM is float, dynamic (int8 weights) or int8. A NAME is one of keras.applications, or unet.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

keras = tf.keras
layers = keras.layers


def unet() -> tf.keras.Model:
    image = keras.Input((64, 64, 3), 1)
    fine = layers.Conv2D(8, 3, padding="same", activation="relu")(image)
    coarse = layers.Conv2D(16, 3, padding="same", dilation_rate=2)(layers.MaxPool2D()(fine))
    coarse = layers.PReLU(shared_axes=[1, 2])(coarse)
    ways = [
        layers.Conv2DTranspose(8, 3, 2, "same")(coarse),
        layers.UpSampling2D(interpolation="bilinear")(coarse),
        layers.Conv2DTranspose(8, 4, 4)(layers.AveragePooling2D(9, 2, "same")(coarse)),
        layers.Resizing(64, 64, "nearest")(layers.Cropping2D(6)(coarse)),
    ]
    return keras.Model(
        image, layers.Conv2D(3, 1, activation="softmax")(layers.Concatenate()([fine, *ways]))
    )


def build(name: str) -> tf.keras.Model:
    if name in globals():
        return globals()[name]()
    model = getattr(keras.applications, name)(weights=None, input_shape=(96, 96, 3), classes=10)
    # With the first statistics, the activations of a deep model vanish.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0
    model(np.random.standard_normal((4, 96, 96, 3)).astype("f4"), training=True)
    return model


def main(folder: Path, form: str, names: list[str]) -> None:
    for name in names:
        keras.utils.set_random_seed(0)
        model = build(name)
        converter = tf.lite.TFLiteConverter.from_keras_model(model)
        if form != "float":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if form == "int8":
            samples = np.random.standard_normal((4, 1, 1, *model.input_shape[1:])).astype("f4")
            converter.representative_dataset = lambda samples=samples: map(list, samples)
        (folder / f"{name}_{form}.tflite").write_bytes(converter.convert())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
