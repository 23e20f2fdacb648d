"""The parts of a model that a file can hold. None of them needs scikit-learn."""

import json

from ..data.scaling import Ranking, Scaling, Unscaling
from ..data.schema import Schema
from ..estimators.columns import Columns
from ..estimators.intervals import Intervals
from ..estimators.steps import KeepSign, LogShare, Neurons, Softmax, Square
from ..network.activations import Activation
from ..network.kernel.neurons import Radial, Ramps
from ..network.network import Network
from ..network.steps import Linear, Split, Stretch, Sum
from ..network.thresholds import Append, Thresholds
from .values import Kind, record

MODEL_VERSION = 2

RECORDS = (
    *(Columns, Scaling, Ranking, Unscaling, KeepSign, Softmax, Intervals),
    *(Linear, Stretch, Sum, Split, Square, LogShare),
    *(Neurons, Network, Radial, Ramps, Thresholds, Append),
)

PART_KINDS: dict[str, Kind] = {
    **{kind.__name__: record(kind) for kind in RECORDS},
    "Activation": Kind(
        Activation,
        lambda activation: {"activation": activation.given, "p": activation.p},
        lambda fields: Activation(**fields),
    ),
    "Schema": Kind(
        Schema,
        lambda schema: {"json": json.dumps(schema.to_json())},
        lambda fields: Schema.from_json(json.loads(fields["json"])),
    ),
}
