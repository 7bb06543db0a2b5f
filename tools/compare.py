"""Runs `repair eval` on the same rows with each set of flags in turn, and prints a table with their rates.

Usage: compare.py PROGRAM SCHEMA ROWS FLAGS...

Each FLAGS is one argument, such as "" or "--model openai/default". The time leaves out the start of the program.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(program: str, schema: str, labels: str, flags: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "evaluation.json")
        command = [program, "eval", "--schema", schema, "--out", str(saved), *shlex.split(flags), labels]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        evaluation = json.loads(saved.read_text())
    rows = evaluation["rows"]
    marks = [field["right"] for row in rows for field in row["fields"]]
    failed = sum(row["error"] is not None for row in rows)
    rate = 1000 * len(rows) / max(evaluation["elapsed_ms"], 1)
    return f"| {flags or 'the defaults'} | {rate:.4g} | {sum(marks) / len(marks):.1%} | {failed} |"


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    print("| flags | documents a second | fields right | failed |\n| --- | --- | --- | --- |")
    for flags in sys.argv[4:]:
        print(measure(sys.argv[1], sys.argv[2], sys.argv[3], flags), flush=True)
