"""Teaches a reader from more and more rows, measures it on others, and draws the curves as SVG on standard output.

Usage: learning_curve.py PROGRAM NAME SCHEMA TEACHING_ROWS TEST_ROWS [NAME SCHEMA TEACHING_ROWS TEST_ROWS]...
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from html import escape
from pathlib import Path

COUNTS = [5, 10, 20, 30, 50, 100, 150, 200]
COLOURS = ["#2457d6", "#b86e00", "#15733c"]
LOWEST = 0.5


def measure(program: str, schema: str, rows: list[str], test: str) -> float:
    """The share of fields that are right. The times go to standard error."""
    with tempfile.TemporaryDirectory() as folder:
        labels, profile, saved = (Path(folder, name) for name in ("rows.jsonl", "profile.json", "evaluation.json"))
        labels.write_text("\n".join(rows))
        start = time.perf_counter()
        tune = [program, "tune", "--schema", schema, "--max-calls", "0", "--out", str(profile), str(labels)]
        subprocess.run(tune, capture_output=True, check=True)
        seconds = time.perf_counter() - start
        evaluate = [program, "eval", "--schema", schema, "--profile", str(profile), "--out", str(saved), test]
        subprocess.run(evaluate, capture_output=True, check=False)
        marks = [field["right"] for row in json.loads(saved.read_text())["rows"] for field in row["fields"]]
    share: float = sum(marks) / len(marks)
    print(f"{len(rows)} rows, learnt in {seconds:.1f} s: {share:.1%} of fields right", file=sys.stderr)
    return share


def with_full_path(line: str, folder: Path) -> str:
    row = json.loads(line)
    return json.dumps(row | {"file": str(folder / row["file"])} if "file" in row else row)


def across(count: int) -> float:
    return round(50 + 440 * math.log(count / COUNTS[0]) / math.log(COUNTS[-1] / COUNTS[0]), 1)


def down(share: float) -> float:
    return round(20 + 220 * (1 - max(share, LOWEST)) / (1 - LOWEST), 1)


def main(program: str, tasks: list[str]) -> None:
    shapes = ['<rect width="520" height="290" fill="white"/>', '<text x="215" y="280">labelled documents</text>']
    shapes += [f'<text x="{across(count)}" y="258" text-anchor="middle">{count}</text>' for count in COUNTS]
    for tenths in range(round(10 * LOWEST), 11):
        height = down(tenths / 10)
        shapes += [f'<path d="M50 {height}H490" stroke="#ddd"/><text x="8" y="{height + 4}">{10 * tenths}%</text>']
    for index, colour in enumerate(COLOURS[: len(tasks) // 4]):
        name, schema, teaching, test = tasks[4 * index : 4 * index + 4]
        folder = Path(teaching).resolve().parent
        rows = [with_full_path(line, folder) for line in Path(teaching).read_text().splitlines()]
        shares = {count: measure(program, schema, rows[:count], test) for count in COUNTS if count <= len(rows)}
        points = " ".join(f"{across(count)},{down(share)}" for count, share in shares.items())
        shapes += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>']
        shapes += [f'<text x="340" y="{168 + 18 * index}" fill="{colour}">{escape(name)}: fields right</text>']
    print('<svg xmlns="http://www.w3.org/2000/svg" width="520" height="290" font-family="sans-serif" font-size="12">')
    print(*shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
