"""sipnn's own layers. `QName` is the image operation `ops/qname.py`, and its ids are that one's arguments."""

from ..errors import UnsupportedModelError, require
from ..language import const
from ..model import count_of, import_part
from ..params import PLAN
from ..record import UNIT_HEADER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..builder import Builder

FOUR_BITS = const(27)
SHAPE = const(28)  # of the output, outermost axis first


def build_image_layer(builder: "Builder") -> None:
    params = builder.params
    kernel = builder.kind.decode().lower()
    operation = import_part("ops." + kernel)
    items = operation.ITEMS
    inputs = builder.expect(len(items) - 1)
    shape = tuple(params.integers(SHAPE))
    over = tuple(x for x in inputs if operation.IN_PLACE and x.size == count_of(shape) * items[0])
    fields = [0]
    images = []
    for blob, item in zip([builder.output(shape, items[0], over)] + inputs, items):
        require(blob.item == item)
        axes = (1, 1) + blob.shape
        image = (count_of(axes[:-2]), axes[-2], axes[-1])
        images.append(image)
        fields += (blob.at, blob.ring or image[0]) + image
    ids = list(params.leading())
    try:
        scratch, unit, units = operation.needs(*(images + ids))
    except TypeError:
        raise UnsupportedModelError("it has other ids than this runtime knows; update sipnn") from None
    require(len(params) == len(ids) + params.has(FOUR_BITS) + params.has(SHAPE) + params.has(PLAN))
    fields[0] = builder.scratch(scratch)
    decoder = ("unpack4", unit, 0) if params.integer(FOUR_BITS) else None
    stored = (unit + UNIT_HEADER) // 2 if decoder else unit
    rows = images[0][0] if operation.BANDS else 1
    builder.operation(kernel, fields + ids, rows, (builder.take(stored * units), stored, units), decoder)


def build_reshape(builder: "Builder") -> None:
    builder.view(builder.expect(1)[0], tuple(builder.params.integers(SHAPE)))
