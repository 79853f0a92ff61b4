"""Results as tables on stdout and as JSON."""

import json
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

import torch_selectops
from benchmarks.harness.case import OURS
from benchmarks.harness.runner import FAULTS, Result, Row


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{_processor()}, {torch.get_num_threads()} threads"


def environment(device: torch.device) -> dict[str, object]:
    return {
        "device": device_name(device),
        "versions": {
            "python": platform.python_version(),
            "torch": str(torch.__version__),
            "cuda": torch.version.cuda,
            "torch_selectops": torch_selectops.__version__,
        },
    }


def print_title(title: str, device: torch.device) -> None:
    print(f"{title}\n{device_name(device)}; torch {torch.__version__}", flush=True)


def print_table(header: Sequence[str], lines: Sequence[Sequence[str]], text_columns: int) -> None:
    """The first `text_columns` columns and the last are aligned left, the rest right."""
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    print()
    for line in (header, *lines):
        cells = (
            cell.rjust(width) if text_columns <= column < len(header) - 1 else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def print_details(results: Sequence[Result], meter: str) -> None:
    """A line for each candidate."""
    lines = []
    for result in results:
        for row in result.rows:
            figures = [row.status.value, "", "", ""]
            if timing := row.timings.get(meter):
                figures = [
                    f"{timing.median_us:.1f}",
                    f"{timing.iqr_us:.1f}",
                    f"{result.gb_per_s(row, meter):.1f}",
                    format_ratio(result.speedup(row, meter)),
                ]
            remarks = ["winner" if row.name == result.winner(meter) else "", row.note]
            label = result.name if row is result.rows[0] else ""
            lines.append([label, row.name, *figures, "; ".join(filter(None, remarks))])
    print_table([meter, "", "median us", "IQR us", "GB/s", "speed-up", ""], lines, text_columns=2)


def print_summary(results: Sequence[Result], meter: str, names: Sequence[str]) -> None:
    """A line for each case, with the candidates' medians. The speed-up is that of names[0]."""
    lines = []
    for result in results:
        cells = [median_cell(result.row(name), meter) for name in names]
        speedup = format_ratio(result.speedup(result.row(names[0]) or result.rows[0], meter))
        lines.append([result.name, *cells, speedup, result.winner(meter) or "-", notes(result)])
    print_table([f"{meter}, median us", *names, "speed-up", "winner", ""], lines, text_columns=1)


def print_throughput(results: Sequence[Result], meter: str, rivals: Sequence[str]) -> None:
    """A line for each case: our time, its noise and rates, then each rival's time and ratio."""
    header = [f"{meter}, median us", OURS, "noise", "G items/s", "GB/s", "extra KB"]
    lines = []
    for result in results:
        ours = result.row(OURS) or result.rows[0]
        line = [result.name, median_cell(ours, meter), "-", "-", "-", "-"]
        if timing := ours.timings.get(meter):
            line[2:] = [
                f"{timing.iqr_us / timing.median_us:.1%}",
                f"{result.items_per_s(ours, meter) / 1e9:.2f}",
                f"{result.gb_per_s(ours, meter):.1f}",
                format_kilobytes(ours.extra_bytes),
            ]
        for name in rivals:
            ratio = format_ratio(result.ratio(name, OURS, meter))
            line += [median_cell(result.row(name), meter), ratio]
        lines.append([*line, notes(result)])
    header += [title for name in rivals for title in (name, "over ours")]
    print_table([*header, ""], lines, text_columns=1)
    explain_wall_clock(results)


def explain_wall_clock(results: Sequence[Result]) -> None:
    if any(row.wall_clock for result in results for row in result.rows):
        print("* It waits for the GPU, so this is wall-clock time, launches included.")


def notes(result: Result) -> str:
    return "; ".join(row.note for row in result.rows if row.note)


def median_cell(row: Row | None, meter: str) -> str:
    if row is None:
        return "-"
    if meter not in row.timings:
        return row.status.value
    return f"{row.timings[meter].median_us:.1f}{'*' if row.wall_clock else ''}"


def format_kilobytes(count: int | None) -> str:
    return "-" if count is None else f"{count / 1e3:.0f}"


def format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def finish(
    suite: str,
    results: Sequence[Result],
    device: torch.device,
    json_path: Path | None,
    extra: Mapping[str, object] | None = None,
) -> int:
    """Saves the rows if asked to, and returns the exit status: 1 after any fault."""
    if json_path is not None:
        rows = [_json_row(result, row) for result in results for row in result.rows]
        document = {"suite": suite, **environment(device), "rows": rows, **(extra or {})}
        json_path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
    return int(sum(complain(result.name, result.rows) for result in results) > 0)


def complain(case_name: str, rows: Sequence[Row]) -> bool:
    """Names the faults on stderr, and says whether there were any."""
    faulty = [row for row in rows if row.status in FAULTS]
    for row in faulty:
        print(f"{row.status.name}: {case_name}, {row.name}: {row.note}", file=sys.stderr)
    return bool(faulty)


def _json_row(result: Result, row: Row) -> dict[str, object]:
    timings = {
        meter: {
            **asdict(timing),
            "gb_per_s": result.gb_per_s(row, meter),
            **({"items_per_s": result.items_per_s(row, meter)} if result.items else {}),
            "speedup": result.speedup(row, meter),
            "winner": row.name == result.winner(meter),
        }
        for meter, timing in row.timings.items()
    }
    return {
        "case": result.name,
        **result.parameters,
        "candidate": row.name,
        "role": row.role.value,
        "status": row.status.value,
        "note": row.note,
        "extra_bytes": row.extra_bytes,
        "wall_clock": row.wall_clock,
        **timings,
    }


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
