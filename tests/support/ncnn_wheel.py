"""Runs a pair in ncnn itself, in plain float32."""

import ncnn
import numpy as np

_SHORTCUTS = (
    *("use_fp16_packed", "use_fp16_storage", "use_fp16_arithmetic", "use_bf16_storage"),
    *("use_winograd_convolution", "use_vulkan_compute"),
)


def run_in_ncnn(param, inputs, outputs):
    """`inputs` maps blob names to arrays in the blobs' shapes. Returns the blobs named in `outputs`."""
    with ncnn.Net() as net:
        for option in _SHORTCUTS:
            setattr(net.opt, option, False)
        net.opt.num_threads = 1
        assert net.load_param(str(param)) == 0, "ncnn refuses the .param"
        assert net.load_model(str(param.with_suffix(".bin"))) == 0, "ncnn refuses the .bin"
        with net.create_extractor() as extractor:
            for name, values in inputs.items():
                values = np.ascontiguousarray(values, np.float32)
                assert extractor.input(name, ncnn.Mat(values).clone()) == 0
            results = [extractor.extract(name) for name in outputs]
            assert not any(status for status, _ in results), "ncnn fails to run the model"
            return [np.array(blob) for _, blob in results]
