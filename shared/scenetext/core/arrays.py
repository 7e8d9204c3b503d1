"""The arrays that travel with a record, in named bundles: one compressed NPZ each."""

import io
from collections.abc import Callable, Iterator, MutableMapping
from typing import TYPE_CHECKING

from scenetext.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

Bundle = dict[str, "np.ndarray"]


def pack(bundle: Bundle) -> bytes:
    """NPZ bytes that depend on the arrays alone, and are quick to make."""
    import zipfile

    import numpy as np

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in bundle.items():
            member = io.BytesIO()
            np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)
            undated = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(undated, member.getvalue(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def unpack(content: bytes) -> Bundle:
    import numpy as np

    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


class Arrays(MutableMapping[str, Bundle]):
    """Bundles by name. One that was read with a record is decoded when first asked for.

    To change an array, assign a new one: an edit in place is not noticed.
    """

    def __init__(self, origin: str = "") -> None:
        self._origin = origin
        self._bundles: dict[str, Bundle | None] = {}
        self._stored: dict[str, Callable[[], bytes]] = {}
        self._as_stored: dict[str, Bundle] = {}

    def attach(self, name: str, read: Callable[[], bytes]) -> None:
        """Add a bundle that is still packed."""
        self._bundles[name], self._stored[name] = None, read

    def packed(self, name: str) -> bytes:
        """The bundle as NPZ. One that has not changed is passed on as it came."""
        bundle, stored = self._bundles[name], self._as_stored.get(name)
        if bundle is None or (stored is not None and _same_arrays(bundle, stored)):
            return self._stored[name]()
        return pack(bundle)

    def __getitem__(self, name: str) -> Bundle:
        if (bundle := self._bundles[name]) is None:
            content = self._stored[name]()
            try:
                bundle = self._bundles[name] = unpack(content)
            except Exception as error:  # From zipfile, zlib or numpy, which share no base class.
                raise InputError(f"{self._origin}: the `{name}` arrays are damaged") from error
            self._as_stored[name] = dict(bundle)
        return bundle

    def __setitem__(self, name: str, bundle: Bundle) -> None:
        self._bundles[name] = bundle

    def __delitem__(self, name: str) -> None:
        del self._bundles[name]

    def __contains__(self, name: object) -> bool:
        return name in self._bundles

    def __iter__(self) -> Iterator[str]:
        return iter(self._bundles)

    def __len__(self) -> int:
        return len(self._bundles)

    def __repr__(self) -> str:
        return f"Arrays({list(self)})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Arrays):
            return NotImplemented
        return set(self) == set(other) and all(self.packed(n) == other.packed(n) for n in self)

    def clear(self) -> None:
        self._bundles.clear()


def _same_arrays(one: Bundle, other: Bundle) -> bool:
    return one.keys() == other.keys() and all(one[key] is other[key] for key in one)
