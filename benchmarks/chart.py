"""Draws saved results as one SVG: for each case, ours beside the best peer and torch.

It reads the --json files of peers, sets, compact and cpu, all from one device. Without --name it
shows the headline cases of `peers`, or else the first eight. Only verified, timed rows are drawn.
"""

import argparse
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from benchmarks.harness import flags
from benchmarks.harness.case import OURS, TORCH
from benchmarks.harness.flags import UsageError

HEADLINES = {
    "topk/16384x4095/k5/float32/uniform": "Top 5 of 16384 x 4095",
    "topk/64x128256/k50/float32/normal": "Sampling: top 50 of 64 x 128256",
    "topk/16384x256/k8/float32/normal": "Expert routing: top 8 of 16384 x 256",
    "topk/64x131072/k2048/float32/normal": "Sparse attention: top 2048 of 64 x 131072",
    "merge/2^20+2^20": "Merge with indices, 1M + 1M",
    "sets/union/2^24/50%/int32/int64/entropy1.000": "Union by key, 8M + 8M",
    "sets/intersection/2^24/50%/int32/int64/entropy1.000": "Intersection by key, 8M + 8M",
    "compact/2^24/50%/4B": "Compaction of 16M, half kept",
}

COLUMNS, MARGIN, HEADER, FOOTER = 2, 20, 62, 14
PANEL_WIDTH, PANEL_HEIGHT = 420, 92
LABEL_WIDTH, BAR_LENGTH, BAR_HEIGHT, BAR_PITCH = 108, 215, 14, 19
COLOURS = {OURS: "#1f6feb", TORCH: "#c3cad2"}
PEER_COLOUR, INK, FAINT_INK = "#768390", "#1f2328", "#59636e"


@dataclass(frozen=True)
class Bar:
    name: str
    median_us: float
    wall_clock: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="+", metavar="JSON", help="saved by --json")
    parser.add_argument("--output", type=flags.writable_path, required=True, metavar="SVG")
    parser.add_argument(
        "--name", nargs="+", metavar="TEXT", help="draw cases whose name contains any of these"
    )


def run(args: argparse.Namespace) -> int:
    if args.output.suffix.lower() != ".svg":
        raise UsageError(f"--output must end in .svg, got {args.output}")
    setups, cases = set(), {}
    for path in args.results:
        setup, found = _read(path)
        setups.add(setup)
        cases.update(found)
    if len(setups) > 1:
        raise UsageError(f"the files are from different set-ups: {' and '.join(sorted(setups))}")
    names = [name for name in cases if flags.matches(name, args.name)]
    if not args.name:
        names = [name for name in HEADLINES if name in cases] or names[: len(HEADLINES)]
    if not names:
        raise UsageError(f"no chosen case has a time for {OURS} and for another library")
    panels = {HEADLINES.get(name, name): cases[name] for name in names}
    args.output.write_text(draw(setups.pop(), panels), encoding="utf-8")
    print(f"{len(panels)} cases drawn in {args.output}")
    return 0


def draw(setup: str, panels: dict[str, list[Bar]]) -> str:
    width = 2 * MARGIN + COLUMNS * PANEL_WIDTH
    height = HEADER + math.ceil(len(panels) / COLUMNS) * PANEL_HEIGHT + FOOTER
    title = "Speed beside the fastest in each case: longer is better"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="Helvetica, Arial, sans-serif" font-size="12" role="img">',
        f"<title>{title}</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#ffffff"/>',
        _text(MARGIN, 28, title, INK, 'font-size="15" font-weight="bold"'),
        _text(MARGIN, 46, f"{setup}. Median time of a call.", FAINT_INK),
    ]
    for number, (name, bars) in enumerate(panels.items()):
        row, column = divmod(number, COLUMNS)
        parts += _panel(MARGIN + column * PANEL_WIDTH, HEADER + row * PANEL_HEIGHT, name, bars)
    if any(bar.wall_clock for bar in itertools.chain(*panels.values())):
        remark = "* Wall-clock time, because it waits for the GPU."
        parts.append(_text(MARGIN, height - 12, remark, FAINT_INK, 'font-size="11"'))
    return "\n".join([*parts, "</svg>", ""])


def _panel(left: int, top: int, title: str, bars: Sequence[Bar]) -> list[str]:
    fastest, start = min(bar.median_us for bar in bars), left + LABEL_WIDTH
    parts = [_text(left, top + 14, title, INK, 'font-weight="bold"')]
    for number, bar in enumerate(bars):
        y, length = top + 22 + number * BAR_PITCH, BAR_LENGTH * fastest / bar.median_us
        ink = INK if bar.name == OURS else FAINT_INK
        digits = 1 if bar.median_us < 100 else 0
        time = f"{bar.median_us:,.{digits}f} µs{'*' * bar.wall_clock}"
        parts += [
            _text(start - 8, y + 11, bar.name, ink, 'text-anchor="end"'),
            f'<rect x="{start}" y="{y}" width="{length:.1f}" height="{BAR_HEIGHT}" rx="2" '
            f'fill="{COLOURS.get(bar.name, PEER_COLOUR)}"/>',
            _text(round(start + length) + 6, y + 11, time, ink),
        ]
    return parts


def _text(x: int, y: int, text: str, colour: str, attributes: str = "") -> str:
    return (
        f'<text x="{x}" y="{y}" fill="{colour}" {attributes}'.rstrip() + f">{escape(text)}</text>"
    )


def _read(path: Path) -> tuple[str, dict[str, list[Bar]]]:
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        timed: dict[str, list[Bar]] = {}
        for row in document["rows"]:
            if bar := _bar(row):
                timed.setdefault(row["case"], []).append(bar)
        setup = f"{document['device']}, torch {document['versions']['torch']}"
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{path} is not a file that a benchmark's --json saved") from None
    return setup, {name: shown for name, bars in timed.items() if (shown := _shown(bars))}


def _bar(row: dict[str, Any]) -> Bar | None:
    timing = row.get("kernel") or row.get("call")
    if not timing or row["status"] != "ok":
        return None
    # What follows a comma names one of a peer's algorithms.
    name = row["candidate"].partition(",")[0]
    return Bar(name, float(timing["median_us"]), bool(row.get("wall_clock")))


def _shown(bars: Sequence[Bar]) -> list[Bar]:
    """Ours, the fastest peer and torch, or nothing if there is no comparison to make."""
    ours, native = ([bar for bar in bars if bar.name == name] for name in (OURS, TORCH))
    peers = sorted((bar for bar in bars if bar.name not in COLOURS), key=lambda bar: bar.median_us)
    return [*ours, *peers[:1], *native] if ours and (peers or native) else []
