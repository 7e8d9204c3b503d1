"""Records as lines of JSON, and back. Unknown fields pass through, and hand edits are completed."""

import binascii
import math
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import msgspec

from scenetext.core.arrays import Arrays
from scenetext.core.errors import InputError, RunError, UsageError, explain
from scenetext.core.records import VERSION, Component, Item, Line, Record, Word

Fields = dict[str, Any]
_Points = list[tuple[float, float]]
_Sides = tuple[float, float, float, float]

_BOM = b"\xef\xbb\xbf"
_CHUNK = 1 << 20
"""More than a pipe holds, so that one read takes all that has been sent."""
_KINDS: dict[str, type[Item]] = {
    "components": Component,
    "words": Word,
    "lines": Line,
    "doubtful": Word,
}
_MEMBERS = {"words": "components", "lines": "words"}
_ITEMS_AT_ONCE = 1000
"""Items take twice the memory as dicts, so only this many are dicts at a time."""
_DEEPEST = 100
_TOO_DEEP = f"its JSON is nested over {_DEEPEST} deep"
_ITEM_LIST = msgspec.json.Decoder(list[msgspec.Raw] | None)
_ITEM = msgspec.json.Decoder(Fields)
_KNOWN: dict[type, frozenset[str]] = {
    kind: frozenset(kind.__struct_fields__) - {"extra"} for kind in (Record, Component, Word, Line)
}


class Snapshot(NamedTuple):
    """A record as it stood, ready to write once its arrays have been given a place."""

    fields: Mapping[str, object]
    bundles: dict[str, bytes]

    def line(self, store: Callable[[str, bytes], str] | None = None) -> bytes:
        """`store(name, npz)` saves a bundle and returns its path; without it they ride inside."""
        arrays = {
            name: {"file": store(name, npz), "crc32": checksum(npz)} if store else {"npz": npz}
            for name, npz in self.bundles.items()
        }
        fields = {**self.fields, "arrays": arrays} if arrays else self.fields
        return msgspec.json.encode(fields) + b"\n"


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def snapshot(record: Record, *, arrays: bool = True) -> Snapshot:
    present = {k: v for k, v in msgspec.structs.asdict(record).items() if v is not None}
    del present["arrays"]
    present |= {key: _encoded_items(key, present[key]) for key in _KINDS}
    if not record.doubtful:
        del present["doubtful"]
    present.update(present.pop("extra"))
    fields = {key: msgspec.Raw(msgspec.json.encode(value)) for key, value in present.items()}
    return Snapshot(fields, {name: record.arrays.packed(name) for name in record.arrays if arrays})


def _encoded_items(key: str, items: list[Item]) -> msgspec.Raw:
    parts = []
    for start in range(0, len(items), _ITEMS_AT_ONCE):
        some = msgspec.to_builtins(items[start : start + _ITEMS_AT_ONCE], enc_hook=_plain)
        for item in some:
            item.update(item.pop("extra", ()))
            if key in _MEMBERS:
                item.setdefault(_MEMBERS[key], [])
        parts.append(msgspec.json.encode(some)[1:-1])
    return msgspec.Raw(b"[%b]" % b",".join(parts))


def _plain(value: Any) -> object:
    """NumPy's numbers and arrays, which a user's code may leave in an item."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"JSON cannot hold {type(value).__name__}")
    return value.tolist()


def complete_items(record: Record) -> None:
    """Treat its items as if they had been written and read. They may be dicts, as in the JSON."""
    for key in _KINDS:
        encoded = _encoded_items(key, getattr(record, key))
        setattr(record, key, list(_items(key, encoded, record.width, record.height)))
    record.extra = msgspec.to_builtins(record.extra, enc_hook=_plain)
    _mend_ids(record)


def record_line(record: Record, *, arrays: bool = True) -> bytes:
    """One line of JSON, with the arrays inside it."""
    return snapshot(record, arrays=arrays).line()


def parse_record(line: bytes | str, origin: str = "record", root: Path = Path()) -> Record:
    """`origin` names the file and line in messages. Array files are sought under `root`."""
    try:
        fields = _decoded(line)
    except RecursionError as error:
        raise InputError(f"{origin}: not a record: {_TOO_DEEP}") from error
    except ValueError as error:
        raise InputError(f"{origin}: not a whole record ({error})") from error
    if not {"version", "recipe", "image"} <= fields.keys():
        raise InputError(f"{origin}: not a scenetext record: it needs version, recipe and image")
    if fields["version"] != VERSION:
        raise InputError(f"{origin}: record version {fields['version']!r}; this reads {VERSION}")
    try:
        arrays = _attach(fields.pop("arrays", None), origin, root)
        record = msgspec.convert(_completed(fields), Record, strict=False)
    except RecursionError as error:
        raise InputError(f"{origin}: damaged record: {_TOO_DEEP}") from error
    except (ValueError, OverflowError) as error:
        raise InputError(f"{origin}: damaged record: {error}") from error
    record.arrays = arrays
    _mend_ids(record)
    return record


def _decoded(line: bytes | str) -> Fields:
    """The fields of a JSON object, with its lists of items still encoded."""
    try:
        fields = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except msgspec.ValidationError:
        return {}
    return {key: raw if key in _KINDS else msgspec.json.decode(raw) for key, raw in fields.items()}


class RecordLine(NamedTuple):
    origin: str
    """`file:line`, for messages."""
    text: bytes
    more: bool | None
    """In a pipe, whether another record has begun. None in a file, where one can look ahead."""


def record_lines(path: str | Path) -> Iterator[RecordLine]:
    """The non-blank lines of a file, or of standard input for `-`."""
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("no input: name files or folders, or pipe records in (see --help)")
        yield from _record_lines(cast(BufferedReader, sys.stdin.buffer), "standard input")
        return
    try:
        with Path(path).open("rb") as stream:
            yield from _record_lines(stream, str(path))
    except OSError as error:
        raise InputError(explain(error)) from error


def numbered_lines(path: str | Path) -> Iterator[tuple[str, bytes]]:
    return ((origin, text) for origin, text, _ in record_lines(path))


def read_records(paths: Iterable[str | Path] = (), root: Path = Path()) -> Iterator[Record]:
    """Stream the records of files, or of standard input. A damaged line raises InputError."""
    for path in list(paths) or ["-"]:
        for origin, line in numbered_lines(path):
            yield parse_record(line, origin, root)


def _record_lines(stream: BufferedReader, name: str) -> Iterator[RecordLine]:
    is_pipe, lines = not stream.seekable(), enumerate(_lines(stream), 1)
    for number, (line, more) in lines:
        line = line.removeprefix(_BOM)
        if number == 1 and (b"\0" in line or line.startswith(b"\x89PNG")):
            raise InputError(
                f"{name}:1: not records in UTF-8 (to pipe an image, use --image-stdin)"
            )
        if line in (b"[\n", b"[\r\n"):
            raise InputError(f"{name}:{number}: a JSON array, not records; jq '.[]' unwraps it")
        if line in (b"{\n", b"{\r\n"):  # Indented, as jq writes without -c.
            line, more = _indented(rest for _, rest in lines)
        if is_pipe and _is_cut(line):
            raise RunError(f"{name}:{number}: cut short, as the command before did not finish")
        if line and not line.isspace():
            yield RecordLine(f"{name}:{number}", line, more if is_pipe else None)


def _lines(stream: BufferedReader) -> Iterator[tuple[bytes, bool]]:
    """Each line as soon as it is whole, and whether anything but blanks came with it."""
    begun: list[bytes] = []
    while chunk := stream.read1(_CHUNK):
        start, filled = 0, len(chunk.rstrip())
        while end := chunk.find(b"\n", start) + 1:
            line, begun, start = b"".join([*begun, chunk[start:end]]), [], end
            yield line, end < filled
        begun.append(chunk[start:])
    yield b"".join(begun), False


def _indented(lines: Iterable[tuple[bytes, bool]]) -> tuple[bytes, bool]:
    parts = [b"{"]
    for line, more in lines:
        parts.append(line)
        if line.startswith(b"}"):
            return b"".join(parts), more
    return b"".join(parts).rstrip(), False


def _is_cut(line: bytes) -> bool:
    if line.endswith(b"\n") or not line.startswith(b"{"):
        return False
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return True
    return False


class _Reference(msgspec.Struct):
    npz: str | None = None
    file: str | None = None
    crc32: str = ""


def _attach(references: object, origin: str, root: Path) -> Arrays:
    arrays = Arrays(origin)
    for name, reference in msgspec.convert(references or {}, dict[str, _Reference]).items():
        if not name.replace("-", "_").isidentifier():  # It becomes part of a file name.
            raise ValueError(f"{name!r} cannot name arrays")
        # It may be read by a worker that has another working directory.
        arrays.attach(name, partial(_read_bundle, reference, name, origin, root.absolute()))
    return arrays


def _read_bundle(reference: _Reference, name: str, origin: str, root: Path) -> bytes:
    try:
        if reference.file is None:
            return binascii.a2b_base64(reference.npz or "?", strict_mode=True)
        content = (root / reference.file).read_bytes()
    except ValueError as error:
        raise InputError(f"{origin}: the `{name}` arrays are damaged") from error
    except OSError as error:
        raise InputError(
            f"{origin}: cannot read its arrays (see --root): {reference.file}: {error.strerror}"
        ) from error
    if checksum(content) != reference.crc32:
        raise InputError(f"{origin}: {reference.file} has changed since the record was written")
    return content


class _Source(msgspec.Struct):
    region: tuple[int, int, int, int] | None = None
    path: str = ""
    data: str = ""
    dpi: Annotated[int, msgspec.Meta(gt=0, le=2400)] = 1


class _Required(msgspec.Struct):
    """What must be sound before the items can be completed."""

    width: int = 0
    height: int = 0
    error: str | None = None
    source: _Source | None = None
    stages: list[Fields] = []


def _completed(fields: Fields) -> Fields:
    fields = _set_aside_unknown(fields, Record)
    _check_depth([fields.get("source"), fields.get("stages")])
    sound = msgspec.convert(fields, _Required, strict=False)
    if sound.error is None and min(sound.width, sound.height) < 1:
        raise ValueError("it needs the image's width and height")
    if not all(isinstance(entry.get("name"), str) for entry in sound.stages):
        raise ValueError("every entry of `stages` needs a name")
    for key in filter(fields.__contains__, _KINDS):
        fields[key] = list(_items(key, fields[key], sound.width, sound.height))
    return fields


def _items(key: str, encoded: msgspec.Raw, width: int, height: int) -> Iterator[Item]:
    kind, place = _KINDS[key], key
    try:
        for index, raw in enumerate(_ITEM_LIST.decode(encoded) or ()):
            place = f"{key}[{index}]"
            item = _set_aside_unknown(_ITEM.decode(raw), kind)
            _complete_item(item, kind is not Component, width, height)
            yield msgspec.convert(item, kind, strict=False)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{place}: {error}") from error


def _set_aside_unknown(fields: Fields, kind: type) -> Fields:
    known = _KNOWN[kind]
    if known.issuperset(fields) and None not in fields.values():
        return fields
    extra = {key: value for key, value in fields.items() if key not in known}
    _check_depth(extra.values())
    return {k: v for k, v in fields.items() if k in known and v is not None} | {"extra": extra}


def _check_depth(values: Iterable[object]) -> None:
    """Fields pass through, and what is too deep could not be written or sent to a worker."""
    for _ in range(_DEEPEST):
        nested = (
            v.values() if isinstance(v, dict) else v for v in values if isinstance(v, dict | list)
        )
        if not (values := [inner for level in nested for inner in level]):
            return
    raise ValueError(_TOO_DEEP)


def _complete_item(item: Fields, outlined: bool, width: int, height: int) -> None:
    """A user's item may have only a box or a polygon, in decimals, partly outside the image."""
    item.setdefault("id", -1)
    points = msgspec.convert(item["polygon"], _Points) if "polygon" in item else []
    if 0 < len(points) < 3:
        raise ValueError("a polygon needs three points or more")
    if "box" not in item:
        if not points:
            raise ValueError("it needs a box or a polygon")
        xs, ys = zip(*points, strict=True)
        item["box"] = min(xs), min(ys), max(xs), max(ys)
    left, top, right, bottom = item["box"] = _box_inside(item["box"], width, height)
    if outlined:
        item.setdefault("angle", 0.0)
        item["polygon"] = [
            (min(max(round(x), 0), width), min(max(round(y), 0), height))
            for x, y in points or [(left, top), (right, top), (right, bottom), (left, bottom)]
        ]


def _box_inside(box: Sequence[float], width: int, height: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = msgspec.convert(box, _Sides)
    left, top = max(math.floor(left), 0), max(math.floor(top), 0)
    right, bottom = min(math.ceil(right), width), min(math.ceil(bottom), height)
    if left >= right or top >= bottom:
        raise ValueError(f"box {box} holds none of the image; write [left, top, right, bottom]")
    return left, top, right, bottom


def _mend_ids(record: Record) -> None:
    """Give fresh ids to items that were added or copied, and forget members that were removed."""
    items = [*record.components, *record.words, *record.lines, *record.doubtful]
    record.next_id = max(record.next_id, max((item.id for item in items), default=-1) + 1)
    seen = set()
    for item in items:
        if item.id < 0 or item.id in seen:
            item.id = record.new_id()
        seen.add(item.id)
    record.keep_components(record.components)
    words = {word.id for word in record.words}
    for line in record.lines:
        line.words = [member for member in line.words if member in words]
