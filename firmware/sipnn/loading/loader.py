"""Reading a model from its files, and checking them."""

from ..errors import ModelError
from ..parts import import_part, tidy
from .checksums import crc_of
from .header import BLOCK
from .letting_go import still_used
from .opening import open_source
from .snapshot import restore
from .steps import naming

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..sources import Source
    from .header import Header
    from .model import Model


class Loading:
    """Owns the open files until `read` hands the weights over, and says which model an error is about."""

    def __init__(self, path: str, weights: "Any") -> None:
        self.path = path
        named = path.endswith(".param") or path.endswith(".param.bin")
        self.stem = path[: path.rfind(".param")] if named else path
        self._weights = self.stem + ".bin" if weights is None else weights
        self.params: Any = None
        self.header: Header | None = None  # a stock ncnn file has none
        self._owned: Source | None = None
        self.block = memoryview(bytearray(BLOCK))
        self.file: Any = None  # the .param, once its text is needed

    def __enter__(self) -> "Loading":
        return self

    def __exit__(self, kind: object, error: "BaseException | None", traceback: object) -> None:
        if self.file:
            self.file.close()
        if self._owned:
            self._owned.close()
        if isinstance(error, (ModelError, OSError)):
            raise naming(self.path, error) from None

    def check_param(self) -> None:
        """Sets `params` and `header`."""
        import_part("parsing.from_text").check_param(self)

    def parse(self, input_shape: "Any") -> "Model":
        return import_part("parsing.from_text").parse(self, input_shape)

    def open_weights(self, verify: str, input_shape: "Any" = None) -> None:
        header = self.header
        if header and input_shape is not None:
            raise ValueError("input_shape is for stock ncnn files: a converted model has its own")
        if not header and verify == "always":
            raise ModelError("a stock ncnn pair has no checksums to verify; `sipnn convert` adds them")
        if self._owned:
            self._owned.close()
        tidy()
        opener = header.open_weights if header else open_source
        self.source = self._owned = opener(self._weights, self.stem + ".bin")
        if not header or verify == "never":
            return
        # The id is the CRC of all the contents. Those of the blocks show where a fault lies.
        expected = header.id_high << 16 | header.id_low
        if verify == "always" or crc_of(self.source, header.contents_size, self.block) != expected:
            checked = import_part("loading.weight_checks").CheckedSource(self.source, header, self.block)
            if verify == "always":
                still_used.append("loading")
                self.source = checked

    def read(self, verify: str, input_shape: "Any", trusts_snapshot: bool) -> "tuple[Model, Source]":
        with self:
            model = restore(self, verify, input_shape) if trusts_snapshot else None
            if not model:
                model = import_part("parsing.from_text").model_from_text(self, verify, input_shape)
            if self.header:
                model.labels = self.header.labels_at, self.header.label_count
                model.verified = verify != "never"
            self._owned = None
            return model, self.source
