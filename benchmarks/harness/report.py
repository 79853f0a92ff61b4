"""Results as tables on stdout and as JSON."""

import json
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

import torch_selectops
from benchmarks.harness.runner import Result, Row, Status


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
        rows = {row.name: row for row in result.rows}
        cells = [_median_cell(rows.get(name), meter) for name in names]
        speedup = format_ratio(result.speedup(rows[names[0]], meter))
        notes = "; ".join(row.note for row in result.rows if row.note)
        lines.append([result.name, *cells, speedup, result.winner(meter) or "-", notes])
    print_table([f"{meter}, median us", *names, "speed-up", "winner", ""], lines, text_columns=1)


def format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def finish(
    suite: str,
    results: Sequence[Result],
    device: torch.device,
    json_path: Path | None,
    extra: Mapping[str, object] | None = None,
) -> int:
    """Saves the rows if asked to, and returns the exit status: 1 when any result was wrong."""
    if json_path is not None:
        rows = [_json_row(result, row) for result in results for row in result.rows]
        document = {"suite": suite, **environment(device), "rows": rows, **(extra or {})}
        json_path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
    return int(sum(complain(result.name, result.rows) for result in results) > 0)


def complain(case_name: str, rows: Sequence[Row]) -> bool:
    """Names the wrong results on stderr, and says whether there were any."""
    wrong = [row for row in rows if row.status is Status.WRONG]
    for row in wrong:
        print(f"WRONG: {case_name}, {row.name}: {row.note}", file=sys.stderr)
    return bool(wrong)


def _median_cell(row: Row | None, meter: str) -> str:
    if row is None:
        return "-"
    return f"{row.timings[meter].median_us:.1f}" if meter in row.timings else row.status.value


def _json_row(result: Result, row: Row) -> dict[str, object]:
    timings = {
        meter: {
            **asdict(timing),
            "gb_per_s": result.gb_per_s(row, meter),
            "speedup": result.speedup(row, meter),
            "winner": row.name == result.winner(meter),
        }
        for meter, timing in row.timings.items()
    }
    return {
        "case": result.name,
        **result.parameters,
        "candidate": row.name,
        "status": row.status.value,
        "note": row.note,
        **timings,
    }


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
