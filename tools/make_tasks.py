"""Builds the labelled rows of the measurements from their public sources.

Usage: make_tasks.py SOURCES TASKS

SOURCES holds clones of sonos/nlu-benchmark, tuetschek/e2e-cleaning, google-research-datasets/vrdu and
project-deepform/deepform under those names, and in `cord` the JSON files of CORD's training part. A task whose source is
missing is left out. Needs `pdfinfo`, of Poppler.
"""

import csv
import json
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

Gold = dict[str, Any]
NUMBER_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
RECEIPT_AMOUNTS = {
    "sub_total.subtotal_price": "subtotal",
    "sub_total.discount_price": "discount",
    "sub_total.service_price": "service",
    "sub_total.tax_price": "tax",
    "total.total_price": "total",
    "total.cashprice": "cash",
    "total.changeprice": "change",
}
ITEM_FIELDS = {"menu.nm": "name", "menu.cnt": "quantity", "menu.unitprice": "unit_price", "menu.price": "price"}
UNFIT_CATEGORIES = ("menu.sub", "menu.discountprice", "void_menu")
MOST_PDF_BYTES = 200_000
MOST_PAGES = 4


class Row(NamedTuple):
    id: str
    source: str | Path
    gold: Gold


class Word(NamedTuple):
    middle: float
    left: float
    height: float
    text: str


def snake(label: str | None) -> str | None:
    return label and label.lower().replace(" ", "_")


def integer(word: str | None) -> int | None:
    if word is None:
        return None
    return NUMBER_WORDS.index(word.lower()) if word.lower() in NUMBER_WORDS else int(word)


def queries(folder: Path, intent: str, required: str, label: Callable[[dict[str, str]], Gold]) -> Iterator[Row]:
    file = folder / "2017-06-custom-intent-engines" / intent / f"train_{intent}_full.json"
    for index, query in enumerate(json.loads(file.read_text(encoding="utf-8", errors="replace"))[intent]):
        slots = [(piece["entity"], " ".join(piece["text"].split())) for piece in query["data"] if "entity" in piece]
        has_twice = len(dict(slots)) < len(slots)
        if required in dict(slots) and not has_twice:
            text = " ".join("".join(piece["text"] for piece in query["data"]).split())
            yield Row(f"train-{index}", text, label(dict(slots)))


def rating(slots: dict[str, str]) -> Gold:
    return {
        "object_name": slots.get("object_name"),
        "rating_value": integer(slots["rating_value"]),
        "best_rating": integer(slots.get("best_rating")),
        "rating_unit": snake(slots.get("rating_unit")),
    }


def booking(slots: dict[str, str]) -> Gold:
    names = {key: slots.get(key) for key in ("restaurant_name", "city", "country")}
    facilities = [snake(slots["facility"])] if "facility" in slots else []
    return {"party_size": integer(slots["party_size_number"]), **names, "facilities": facilities}


def restaurants(folder: Path) -> Iterator[Row]:
    with (folder / "cleaned-data/devel-fixed.no-ol.csv").open(encoding="utf-8", newline="") as file:
        for index, line in enumerate(csv.DictReader(file)):
            slots = dict(re.findall(r"(\w[\w ]*)\[(.*?)\]", line["mr"]))
            text = " ".join(line["ref"].split())
            has_names = "name" in slots and all(slots.get(key, "").lower() in text.lower() for key in ("name", "near"))
            if line["fixed"] == "0" and has_names:
                gold = {
                    "name": slots["name"],
                    "eat_type": snake(slots.get("eatType")),
                    "food": snake(slots.get("food")),
                    "area": snake(slots.get("area")),
                    "family_friendly": {"yes": True, "no": False}.get(slots.get("familyFriendly", "")),
                    "near": slots.get("near"),
                }
                yield Row(f"dev-{index}", text, gold)


def in_lines(entries: list[Any]) -> str:
    """A word joins the line above it if their middles are less than half its height apart."""
    words = []
    for word in (word for entry in entries for word in entry["words"]):
        top, bottom = word["quad"]["y1"], word["quad"]["y4"]
        words.append(Word((top + bottom) / 2, word["quad"]["x1"], bottom - top, word["text"]))
    lines: list[list[Word]] = []
    for word in sorted(words):
        if lines and word.middle - lines[-1][-1].middle < word.height / 2:
            lines[-1].append(word)
        else:
            lines.append([word])
    return "\n".join(" ".join(word.text for word in sorted(line, key=lambda word: word.left)) for line in lines)


def whole_amount(printed: str) -> int:
    without_cents = re.sub(r"[.,]\d\d?(?=\D*$)", "", printed)
    return int(re.sub(r"\D", "", without_cents))


def receipt(entries: list[Any]) -> Gold:
    """Raises `ValueError` if a label is missing, double or unreadable, or the type has no place for it."""
    amounts: Gold = dict.fromkeys(RECEIPT_AMOUNTS.values())
    items: dict[int, Gold] = {}
    for entry in entries:
        category = entry["category"]
        printed = " ".join(word["text"] for word in entry["words"] if not word["is_key"])
        if category.startswith(UNFIT_CATEGORIES):
            raise ValueError(category)
        if category in ITEM_FIELDS:
            holder = items.setdefault(entry["group_id"], dict.fromkeys(ITEM_FIELDS.values()))
            key = ITEM_FIELDS[category]
        elif category in RECEIPT_AMOUNTS:
            holder = amounts
            key = RECEIPT_AMOUNTS[category]
        else:
            continue
        if holder[key] is not None:
            raise ValueError(f"{key} twice")
        holder[key] = printed if key == "name" else whole_amount(printed)
    are_whole = all(item["name"] and item["price"] is not None for item in items.values())
    are_countable = all(item["quantity"] in (None, *range(1, 100)) for item in items.values())
    if not items or not are_whole or not are_countable or amounts["total"] is None:
        raise ValueError("a label is missing")
    return {"items": list(items.values()), **amounts}


def receipts(folder: Path) -> Iterator[Row]:
    for file in sorted(folder.glob("*.json")):
        entries = json.loads(file.read_text(encoding="utf-8"))["valid_line"]
        try:
            yield Row(file.stem, in_lines(entries), receipt(entries))
        except ValueError:
            continue


def iso_date(printed: str) -> str:
    month, day, year = map(int, printed.split("/"))
    return date(2000 + year % 100, month, day).isoformat()


def is_small(pdf: Path) -> bool:
    if not pdf.exists() or pdf.stat().st_size > MOST_PDF_BYTES:
        return False
    pages = re.search(rb"Pages: +(\d+)", subprocess.run(["pdfinfo", pdf], capture_output=True, check=False).stdout)
    return pages is not None and int(pages[1]) <= MOST_PAGES


def orders(folder: Path) -> Iterator[Row]:
    numbers = {""}
    labels = folder.parent / "deepform/data/fcc-data-2020-labeled-manifest.csv"
    with labels.open(encoding="utf-8", newline="") as file:
        for line in csv.DictReader(file):
            pdf = folder / "ad-buy-form/main/pdfs" / f"{line['file_id']}.pdf"
            number = line["contract_num"].strip()
            if line["issues"].strip() or not line["advertiser"].strip() or number in numbers or not is_small(pdf):
                continue
            try:
                days = {"first_day": iso_date(line["flight_from"]), "last_day": iso_date(line["flight_to"])}
                gross = float(re.sub(r"[$, ]", "", line["gross_amount"]))
            except ValueError:
                continue
            numbers.add(number)
            gold = {"number": number, "advertiser": line["advertiser"].strip(), **days, "gross": gross}
            yield Row(pdf.stem[:8], pdf, gold)


def write(file: Path, rows: list[Row]) -> None:
    lines = []
    for row in rows:
        if isinstance(row.source, Path):
            document = {"file": f"files/{row.id}.pdf"}
            (file.parent / "files").mkdir(exist_ok=True)
            shutil.copyfile(row.source, file.parent / document["file"])
        else:
            document = {"text": row.source}
        lines.append(json.dumps({"id": row.id, **document, "gold": row.gold}, ensure_ascii=False) + "\n")
    file.write_text("".join(lines), encoding="utf-8")


# For each task: its source, its reader, and how many rows go to NAME.jsonl and how many others to NAME-train.jsonl.
TASKS: dict[str, tuple[str, Callable[[Path], Iterator[Row]], int, int]] = {
    "rate_book": ("nlu-benchmark", lambda path: queries(path, "RateBook", "rating_value", rating), 100, 300),
    "booking": ("nlu-benchmark", lambda path: queries(path, "BookRestaurant", "party_size_number", booking), 100, 300),
    "restaurant": ("e2e-cleaning", restaurants, 100, 300),
    "receipt": ("cord", receipts, 260, 0),
    "airtime": ("vrdu", orders, 50, 150),
}


def main(sources: Path, tasks: Path) -> None:
    tasks.mkdir(parents=True, exist_ok=True)
    for name, (source, read, measuring, teaching) in TASKS.items():
        if not (sources / source).exists():
            print(f"{name}: left out, since there is no {sources / source}")
            continue
        rows = list({row.source: row for row in read(sources / source)}.values())
        random.Random(1).shuffle(rows)
        write(tasks / f"{name}.jsonl", rows[:measuring])
        if teaching:
            write(tasks / f"{name}-train.jsonl", rows[measuring : measuring + teaching])
        print(f"{name}: drawn from {len(rows)} rows")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
