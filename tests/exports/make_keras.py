"""Writes keras_*.onnx beside this file. Needs tensorflow-cpu 2.15 and tf2onnx 1.16."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from tensorflow.keras import Input, Model, Sequential, layers

HERE = Path(__file__).parent


def mobile():
    image = Input((12, 10, 3))
    x = layers.ZeroPadding2D(((0, 1), (0, 1)))(layers.Rescaling(0.5)(image))
    x = layers.ReLU(6)(layers.BatchNormalization()(layers.Conv2D(8, 3, 2)(x)))
    y = layers.SeparableConv2D(8, 3, padding="same", activation="swish")(x)
    gate = layers.Dense(8, "hard_sigmoid")(layers.Dense(3, "relu")(layers.GlobalAveragePooling2D()(y)))
    x = layers.Add()([x, layers.Multiply()([y, layers.Reshape((1, 1, 8))(gate)])])
    x = layers.Flatten()(layers.MaxPooling2D(padding="same")(x))
    return Model(image, layers.Dense(4, "softmax")(x))


def unet():
    image = Input((8, 6, 2))
    low = layers.AveragePooling2D()(layers.LeakyReLU()(layers.Conv2D(4, 3, padding="same")(image)))
    up = layers.Conv2DTranspose(3, 3, 2, "same", activation="relu")(low)
    both = [layers.UpSampling2D(interpolation=mode)(low) for mode in ("nearest", "bilinear")]
    return Model(image, layers.Conv2D(3, 1, activation="softmax")(layers.Concatenate()([image, up, *both])))


def audio():
    return Sequential(
        [
            Input((20, 3)),
            layers.Conv1D(6, 3, padding="causal", activation="relu"),
            layers.BatchNormalization(),
            layers.MaxPooling1D(),
            layers.Conv1D(4, 3, activation="elu"),
            layers.Flatten(),
            layers.Dense(3, "softmax"),
        ]
    )


def dilated():
    convs = [layers.Conv1D(4, 3, padding="causal", dilation_rate=rate, activation="relu") for rate in (2, 4)]
    return Sequential([Input((16, 3)), *convs, layers.GlobalMaxPooling1D()])


def perceptron():
    return Sequential(
        [
            Input((7,)),
            layers.Normalization(mean=np.arange(7) / 7, variance=np.arange(1, 8)),
            layers.Dense(9, "gelu"),
            layers.LayerNormalization(),
            layers.Dense(8, "selu"),
            layers.Dropout(0.5),
            layers.PReLU(),
            layers.Dense(1, "sigmoid"),
        ]
    )


def sequence():
    lstm = layers.Bidirectional(layers.LSTM(4, return_sequences=True))
    return Sequential([Input((7, 3)), lstm, layers.GRU(5), layers.Dense(2)])


def elman():
    return Sequential([Input((5, 3)), layers.SimpleRNN(4), layers.Dense(2)])


def step():
    inputs = [Input((1, 3)), Input((5,)), Input((5,))]
    y, hidden, cell = layers.LSTM(5, return_state=True)(inputs[0], initial_state=inputs[1:])
    return Model(inputs, [layers.Dense(2)(y), hidden, cell])


def attention():
    x = Input((6, 8))
    y = layers.LayerNormalization(epsilon=1e-6)(x + layers.MultiHeadAttention(2, 4)(x, x))
    return Model(x, layers.GlobalAveragePooling1D()(y))


def through_int8_tflite(model):
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: (
        [tf.random.normal((1, *model.input_shape[1:]))] for _ in range(50)
    )
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
        Path(file.name).write_bytes(converter.convert())
        exported = tf2onnx.convert.from_tflite(file.name)[0]
    exported.graph.doc_string = ""  # it names the temporary file
    return exported


def main():
    for make in (mobile, unet, audio, dilated, perceptron, sequence, elman, step, attention):
        tf.keras.backend.clear_session()
        tf.keras.utils.set_random_seed(0)
        model = make()
        # Biases and statistics start as zeros and ones, which would hide mistakes.
        model.set_weights(
            [w + np.random.uniform(0, 0.3, w.shape) * (w.ndim == 1) for w in model.get_weights()]
        )
        onnx.save(tf2onnx.convert.from_keras(model)[0], HERE / f"keras_{make.__name__}.onnx")
        if make in (mobile, audio):
            onnx.save(through_int8_tflite(model), HERE / f"quantised_tflite_{make.__name__}.onnx")


if __name__ == "__main__":
    main()
