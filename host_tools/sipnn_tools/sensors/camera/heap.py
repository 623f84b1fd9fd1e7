"""A camera's frame lies in the application's heap, unless it comes row by row."""

from collections.abc import Mapping

from sipnn_tools.sensors.attaching import run_size
from sipnn_tools.sensors.choice import stored_front_end
from sipnn_tools.sensors.front_end import FrontEnd


def frame_size(front: FrontEnd | None) -> int:
    """0 without a camera."""
    return run_size(front) if front and front.options.camera is not None else 0


def stored_frame_size(metadata: Mapping[str, str]) -> int:
    return frame_size(stored_front_end(metadata))


def no_room_for(frame: int, board: str) -> str:
    return (
        f"{board} has no room for a frame of {frame} bytes beside this model. Set the camera to a smaller "
        "frame or to grey, or give run() a function that reads the frame row by row"
    )
