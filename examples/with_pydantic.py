"""Keeps one `repair extract` running, and gets a Pydantic model for each text. `repair` must be on the path."""

import json
import subprocess
import sys
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field


class Invoice(BaseModel):
    model_config = ConfigDict(json_schema_extra={"x-warn": ["total == net + tax"]})

    supplier: str = Field(description="The company that sends the invoice.", json_schema_extra={"x-grounded": True})
    issued: date
    net: Decimal = Field(ge=0)
    tax: Decimal = Field(ge=0)
    total: Decimal


def main(paths: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        schema = Path(folder, "invoice.json")
        schema.write_text(json.dumps(Invoice.model_json_schema()))
        command = ["repair", "extract", "--schema", str(schema), "-"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as repair:
            assert repair.stdin and repair.stdout
            for path in paths:
                line = json.dumps({"id": path, "text": Path(path).read_text(encoding="utf-8")})
                print(line, file=repair.stdin, flush=True)
                row = json.loads(repair.stdout.readline())
                if row["error"]:
                    print(f"{path}: {row['error']['message']}")
                    continue
                doubtful = [field["path"] for field in row["fields"] if field["needs_review"]]
                print(f"{path}: {Invoice.model_validate(row['value'])}; to check: {doubtful}")


if __name__ == "__main__":
    main(sys.argv[1:])
