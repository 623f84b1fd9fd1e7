"""Getting the runtime and a model onto a board."""

from sipnn_tools.deploy.build import write_build

__all__ = ["write_build"]
