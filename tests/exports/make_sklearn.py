"""Writes sklearn_*.onnx beside this file, as skl2onnx does by default."""

from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn import compose, decomposition, impute, linear_model, neural_network, preprocessing
from sklearn.pipeline import make_pipeline

HERE = Path(__file__).parent


def main():
    x = np.random.default_rng(0).normal(size=(200, 5)).astype(np.float32)
    binary = (x[:, 0] > x[:, 1]).astype(int)
    named = np.array(["at rest", 'say "go"', "über"])[x[:, :3].argmax(axis=1)]
    real = x[:, :2] * x[:, 2:4] + x[:, 4:]
    standard, small = preprocessing.StandardScaler, {"hidden_layer_sizes": (8, 6), "random_state": 0}
    columns = compose.make_column_transformer((standard(), [0, 3]), (preprocessing.RobustScaler(), [1, 2, 4]))
    pipelines = {
        "mlp_binary": ([standard(), neural_network.MLPClassifier(**small)], binary),
        "mlp_classes": ([preprocessing.MinMaxScaler(), neural_network.MLPClassifier(**small)], named),
        "mlp_regressor": ([standard(), neural_network.MLPRegressor(**small)], real[:, 0]),
        "logistic_binary": ([standard(), linear_model.LogisticRegression()], binary),
        "logistic_classes": ([columns, decomposition.PCA(4), linear_model.LogisticRegression()], named),
        "sgd_classes": ([standard(), linear_model.SGDClassifier("log_loss", random_state=0)], named),
        "ridge_binary": ([preprocessing.Normalizer(), linear_model.RidgeClassifier()], binary),
        "ridge": ([impute.SimpleImputer(), standard(), linear_model.Ridge()], real),
    }
    for name, (steps, y) in pipelines.items():
        model = to_onnx(make_pipeline(*steps).fit(x, y), x[:1])
        (HERE / f"sklearn_{name}.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
