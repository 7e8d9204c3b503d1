"""The arrays that travel with a record, in named bundles: one compressed NPZ each."""

import numpy as np

Bundle = dict[str, np.ndarray]


class Arrays(dict[str, Bundle]):
    """Bundles by name. One that was read with a record is decoded when first asked for."""
