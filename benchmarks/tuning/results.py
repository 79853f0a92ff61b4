"""The sweep's file: JSON lines, first the device and versions, then one line for each point."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.harness.data import DTYPES
from benchmarks.harness.flags import UsageError
from benchmarks.tuning.points import Point

_HEADER_START = b'{"suite": "sweep"'


@dataclass(frozen=True)
class Record:
    """An algorithm that cannot serve the point is in neither mapping."""

    point: Point
    times_us: Mapping[str, float]
    untimed: Mapping[str, str]  # why not: skipped, or out of memory


@dataclass(frozen=True)
class Results:
    device: str
    records: list[Record]


def read(path: Path) -> Results:
    """Ignores a last line that an interruption cut short."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    lines = content.split(b"\n")[:-1]
    if not lines or not content.startswith(_HEADER_START):
        raise UsageError(f"{path} is not the results of a sweep")
    device, records = "", {}
    for number, line in enumerate(lines, start=1):
        try:
            if number == 1:
                device = json.loads(line)["device"]
            elif line.strip():
                record = _parse_record(line)
                records[record.point] = record
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{path}, line {number}: not a line of a sweep's results") from error
    return Results(device, list(records.values()))


def resume(path: Path, environment: Mapping[str, object]) -> list[Record]:
    """Readies the file for `append`, starting it if need be, and returns what it holds."""
    content = path.read_bytes() if path.exists() else b""
    if b"\n" not in content and _HEADER_START.startswith(content[: len(_HEADER_START)]):
        path.write_text(json.dumps({"suite": "sweep", **environment}) + "\n", encoding="utf-8")
        return []
    results = read(path)
    if results.device != environment["device"]:
        raise UsageError(
            f"{path} was measured on {results.device}, and this is {environment['device']}; "
            "name a new file"
        )
    with path.open("r+b") as file:
        file.truncate(content.rindex(b"\n") + 1)
    return results.records


def append(path: Path, record: Record) -> None:
    line = {**asdict(record.point), "us": record.times_us, "untimed": record.untimed}
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(line) + "\n")


def _parse_record(line: bytes) -> Record:
    fields = json.loads(line)
    point = Point(fields["dtype"], int(fields["rows"]), int(fields["length"]), int(fields["k"]))
    times = {name: float(time) for name, time in fields["us"].items()}
    numbers = (point.rows, point.length, point.k, *times.values())
    if point.dtype not in DTYPES or not all(0 < number < math.inf for number in numbers):
        raise ValueError("an unknown dtype, or a size or time that is not positive")
    return Record(point, times, dict(fields["untimed"]))
