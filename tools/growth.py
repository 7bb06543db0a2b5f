"""Times `repair` on each kind of input at one size and at ten times that. Linear work takes about ten times as long.

Usage: growth.py PROGRAM
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

ITEM = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
SCHEMA = {
    "type": "object",
    "properties": {"items": {"type": "array", "items": ITEM}, "total": {"type": ["number", "null"]}},
    "required": ["items", "total"],
}


def bill(count: int, first: int = 0) -> tuple[str, dict[str, object]]:
    prices = {f"Part {number} blue": number % 700 + 0.25 for number in range(first, first + count)}
    text = "".join(f"{name}\t{price:.2f}\n" for name, price in prices.items())
    return text, {"items": [{"name": name, "price": price} for name, price in prices.items()], "total": None}


def pdf(size: int) -> str:
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    content = "".join(f"BT /F 9 Tf 50 {40 + 12 * line} Td (Part {line} 12.50) Tj ET\n" for line in range(50))
    kids = " ".join(f"{4 + page} 0 R" for page in range(size))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {size}/Kids[{kids}]>>"]
    objects += [f"<</Length {len(content)}>>\nstream\n{content}\nendstream"]
    objects += [f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents 3 0 R>>"] * size
    parts = ["%PDF-1.4\n"]
    index = [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"]
    offset = len(parts[0])
    for number, body in enumerate(objects, 1):
        index.append(f"{offset:010} 00000 n \n")
        parts.append(f"{number} 0 obj\n{body}\nendobj\n")
        offset += len(parts[-1])
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{offset}\n%%EOF\n"
    Path("a.pdf").write_text("".join([*parts, *index, trailer]))
    return "text a.pdf"


def html(size: int) -> str:
    Path("a.html").write_text("<table>" + "<tr><td>Part<td><td>12.50" * size)
    return "text a.html"


def evidence(size: int) -> str:
    text, value = bill(size)
    Path("a.txt").write_text(text + bill(size // 10, size)[0])
    Path("reply.json").write_text(json.dumps(value))
    return "parse --schema schema.json --input a.txt reply.json"


def labelled(name: str, bills: list[tuple[str, dict[str, object]]]) -> None:
    rows = [json.dumps({"id": number, "text": text, "gold": gold}) for number, (text, gold) in enumerate(bills)]
    Path(name).write_text("\n".join(rows))


def learning(size: int) -> str:
    labelled("rows.jsonl", [bill(1 + row % 5, 5 * row) for row in range(size)])
    return "tune --schema schema.json --max-calls 0 --out profile.json rows.jsonl"


def reading(size: int) -> str:
    labelled("long.jsonl", [bill(size)])
    return "eval --schema schema.json --profile profile.json long.jsonl"


def workbook(size: int) -> str:
    labelled("many.jsonl", [bill(3, row) for row in range(size)])
    return f"extract --schema schema.json --profile profile.json --out {time.time_ns()}.xlsx many.jsonl"


CASES: list[tuple[str, int, Callable[[int], str]]] = [
    ("pages of a PDF", 400, pdf),
    ("rows of an HTML table", 20_000, html),
    ("items to find in a text, with some missed", 4_000, evidence),
    ("rows to learn from", 200, learning),
    ("items of one document to read and to mark", 2_000, reading),
    ("documents for a workbook", 1_000, workbook),
]


def seconds(program: Path, words: str) -> float:
    start = time.perf_counter()
    subprocess.run([program, *words.split()], capture_output=True, check=True)
    return time.perf_counter() - start


def main(program: Path) -> None:
    Path("schema.json").write_text(json.dumps(SCHEMA))
    print("| what grows | size | seconds | at ten times the size | ratio |\n| --- | --- | --- | --- | --- |")
    for name, size, prepare in CASES:
        small, large = (seconds(program, prepare(count)) for count in (size, 10 * size))
        print(f"| {name} | {size:,} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(PROGRAM)
