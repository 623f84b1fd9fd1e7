"""What can be wrong with a model."""


class ModelError(Exception):
    """The model cannot be used."""


class DamagedModelError(ModelError):
    """A file is corrupt, cut short, or belongs to another model."""


class UnsupportedModelError(ModelError):
    """The model needs a layer, an option or a format that this runtime lacks."""


class ModelTooBigError(ModelError):
    """The model needs more memory than there is, or passes one of the format's limits."""


def require(condition: object) -> None:
    if not condition:
        raise DamagedModelError("its sizes do not add up; convert the model again")
