"""Writes torch_*.onnx beside this file, with both of PyTorch's exporters. Needs torch and onnxscript."""

from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional

HERE = Path(__file__).parent


def block(inputs, outputs, kernel, activation, **options):
    conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False, **options)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), activation)


class Mobile(nn.Module):
    """Squeeze-and-excite, a residual, and ShuffleNet's split, join and shuffle."""

    def __init__(self):
        super().__init__()
        self.stem = block(3, 8, 3, nn.Hardswish(), stride=2)
        self.depthwise = block(8, 8, 3, nn.SiLU(), groups=8)
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 4, 1), nn.ReLU(), nn.Conv2d(4, 8, 1), nn.Hardsigmoid()
        )
        self.branch = block(4, 4, 1, nn.ReLU6())
        self.tail = block(8, 6, 3, nn.PReLU(6), groups=2)
        self.head = nn.Sequential(nn.Dropout(), nn.Linear(6 * 4 * 3, 5), nn.LogSoftmax(1))

    def forward(self, x):
        x = self.stem(x)
        y = self.depthwise(x)
        kept, changed = (x + y * self.gate(y)).chunk(2, 1)
        x = torch.cat([kept, self.branch(changed)], 1)
        batch, channels, height, width = x.shape
        x = x.view(batch, 2, channels // 2, height, width).transpose(1, 2).reshape(x.shape)
        x = functional.max_pool2d(self.tail(x), 3, 2, ceil_mode=True)
        return self.head(x.view(x.size(0), -1))


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(block(2, 4, 3, nn.LeakyReLU(0.1)), nn.AvgPool2d(2))
        self.up = nn.Sequential(nn.ConvTranspose2d(4, 4, 3, 2, 1, 1), nn.BatchNorm2d(4), nn.ReLU())
        self.merge = nn.Sequential(nn.ReflectionPad2d(1), nn.Conv2d(14, 12, 3), nn.PixelShuffle(2), nn.Tanh())

    def forward(self, x):
        low = self.down(x)
        near = functional.interpolate(low, scale_factor=2)
        smooth = functional.interpolate(low, size=x.shape[2:], mode="bilinear", align_corners=True)
        return self.merge(torch.cat([x, self.up(low), near, smooth], 1))


class Sequence(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 5, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(10, 6, batch_first=True)
        self.head = nn.Linear(6, 2)

    def forward(self, x):
        return self.head(self.gru(self.lstm(x)[0])[0][:, -1])


class Step(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 5, 2, batch_first=True)
        self.head = nn.Linear(5, 2)

    def forward(self, x, hidden, cell):
        y, (hidden, cell) = self.lstm(x, (hidden, cell))
        return self.head(y), cell, hidden  # not in the inputs' order


class Elman(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.RNN(3, 4)

    def forward(self, x):
        return self.rnn(x.transpose(0, 1))[1].squeeze(0)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.position = nn.Parameter(torch.randn(1, 6, 8))
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)

    def forward(self, x):
        return functional.normalize(self.layer(x + self.position).mean(1))


def audio():
    return nn.Sequential(
        *(nn.ConstantPad1d((4, 0), 0), nn.Conv1d(3, 6, 3, dilation=2), nn.BatchNorm1d(6), nn.MaxPool1d(2)),
        *(nn.ReLU(), nn.Conv1d(6, 4, 3, stride=2), nn.ELU(), nn.Flatten(), nn.Linear(16, 3), nn.Softmax(1)),
    )


def perceptron():
    return nn.Sequential(
        *(nn.BatchNorm1d(7), nn.Linear(7, 9), nn.LayerNorm(9), nn.GELU(), nn.Linear(9, 8), nn.GELU("tanh")),
        *(nn.Linear(8, 6), nn.Mish(), nn.Linear(6, 2), nn.Sigmoid()),
    )


def generator():
    return nn.Sequential(
        *(nn.Linear(4, 36), nn.ReLU(), nn.Unflatten(1, (4, 3, 3)), nn.ConvTranspose2d(4, 4, 4, 2, 1)),
        *(nn.GroupNorm(2, 4), nn.Softplus(), nn.Conv2d(4, 2, 3), nn.InstanceNorm2d(2, affine=True)),
    )


MODELS = {
    "mobile": (Mobile, [(1, 3, 16, 12)]),
    "unet": (UNet, [(1, 2, 8, 6)]),
    "audio": (audio, [(1, 3, 20)]),
    "perceptron": (perceptron, [(1, 7)]),
    "generator": (generator, [(1, 4)]),
    "sequence": (Sequence, [(1, 7, 3)]),
    "step": (Step, [(1, 1, 3), (2, 1, 5), (2, 1, 5)]),
    "elman": (Elman, [(1, 5, 3)]),
    "attention": (Attention, [(1, 6, 8)]),
}


def strip_source_paths(path):
    model = onnx.load(path)
    graph = model.graph
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    onnx.save(model, path)


def main():
    for name, (make, shapes) in MODELS.items():
        torch.manual_seed(0)
        model = make().eval()
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d | nn.LayerNorm | nn.GroupNorm):
                for values in layer.state_dict().values():
                    values.copy_(torch.rand(values.shape) + 0.5)
        example = tuple(map(torch.randn, shapes))
        scripted = {
            "dynamo": False,
            "opset_version": 14,
            "input_names": ["x"],
            "dynamic_axes": {"x": {0: "N"}},
        }
        for exporter, options in (("script", scripted), ("dynamo", {"external_data": False})):
            path = HERE / f"torch_{exporter}_{name}.onnx"
            torch.onnx.export(model, example, path, **options)
            strip_source_paths(path)


if __name__ == "__main__":
    main()
