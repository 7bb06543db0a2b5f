"""Runs Python's Instructor on the evaluation's rows, and prints one outcome a line for `eval score`.

The types, instruction, limits and examples are those of `eval run`. Needs `pip install instructor==1.18.0`.
"""

import argparse
import json
from pathlib import Path
from typing import Literal

import instructor
from instructor.core.exceptions import IncompleteOutputException, InstructorRetryException
from openai import OpenAI
from pydantic import BaseModel, Field, model_validator

INSTRUCTION = "Extract the data from the text. Use null for anything the text does not state."


class RateBook(BaseModel):
    """A rating that someone gives to a book."""

    object_name: str | None = Field(None, min_length=1, description="The title, if the text gives one.")
    rating_value: int = Field(ge=0, le=10, description="The rating given.")
    best_rating: int | None = Field(None, ge=1, le=10, description="The top of the scale, if the text gives it.")
    rating_unit: Literal["stars", "points"] | None = None

    @model_validator(mode="after")
    def within_the_scale(self) -> "RateBook":
        if self.best_rating is not None and self.rating_value > self.best_rating:
            raise ValueError("rating_value must be at most best_rating")
        return self


class Restaurant(BaseModel):
    """A place to eat, as the text describes it."""

    name: str = Field(min_length=1, max_length=60)
    eat_type: Literal["coffee_shop", "pub", "restaurant"] | None = None
    food: Literal["chinese", "english", "fast_food", "french", "indian", "italian", "japanese"] | None = None
    area: Literal["city_centre", "riverside"] | None = None
    family_friendly: bool | None = None
    near: str | None = Field(None, min_length=1, description="The name of a place nearby, if the text gives one.")


Facility = Literal["indoor", "internet", "outdoor", "parking", "pool", "smoking_room", "spa", "wifi"]


class Booking(BaseModel):
    """A request to book a table."""

    party_size: int = Field(ge=1, le=20, description="How many people.")
    restaurant_name: str | None = Field(
        None, min_length=1, description="The restaurant's own name, if the text gives one."
    )
    city: str | None = Field(None, min_length=1)
    country: str | None = Field(None, min_length=1)
    facilities: list[Facility] = Field([], description="Only those that the text asks for.")


class Item(BaseModel):
    name: str = Field(min_length=1)
    quantity: int | None = Field(None, ge=1, le=99)
    unit_price: int | None = Field(None, ge=0, description="Only if it is printed apart from the price.")
    price: int = Field(ge=0, description="For the whole line.")


class Receipt(BaseModel):
    """A receipt. Amounts are whole rupiah: 25.000 and 25,000 both mean 25000."""

    items: list[Item] = Field(min_length=1, description="In the order printed.")
    subtotal: int | None = Field(None, ge=0)
    discount: int | None = Field(None, ge=0)
    service: int | None = Field(None, ge=0)
    tax: int | None = Field(None, ge=0, description="Also printed as PB1 or Pajak.")
    total: int = Field(ge=0)
    cash: int | None = Field(None, ge=0, description="Cash handed over (Tunai).")
    change: int | None = Field(None, ge=0, description="Change given back (Kembali).")


TASKS: dict[str, type[BaseModel]] = {"rate_book": RateBook, "restaurant": Restaurant, "booking": Booking}


def example_turns(rows: list[dict]) -> list[dict]:
    """The first of the sparsest and the first of the fullest among rows 91 to 100."""

    def stated(row: dict) -> int:
        return sum(value not in (None, []) for value in row["gold"].values())

    turns = []
    for row in (min(rows[90:100], key=stated), max(rows[90:100], key=stated)):
        turns.append({"role": "user", "content": row["text"]})
        turns.append({"role": "assistant", "content": json.dumps(row["gold"], ensure_ascii=False)})
    return turns


def extract(options: argparse.Namespace, model: type[BaseModel], messages: list[dict]) -> dict:
    client = instructor.from_openai(OpenAI(base_url=options.url, api_key="none"), mode=instructor.Mode[options.mode])
    costs: list[int] = []
    client.on("completion:response", lambda response: costs.append(response.usage.total_tokens))
    try:
        value = client.chat.completions.create(
            model=options.model,
            response_model=model,
            messages=messages,
            temperature=0,
            max_tokens=400 if options.receipts else 200,
            max_retries=2,
        ).model_dump()
    except (InstructorRetryException, IncompleteOutputException):
        if not costs:  # The server failed, which says nothing of Instructor.
            raise
        value = None
    return {"value": value, "calls": len(costs), "tokens": sum(costs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, help="the folder of tasks")
    parser.add_argument("--url", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--model", default="default")
    parser.add_argument("--mode", default="JSON_SCHEMA", choices=["JSON_SCHEMA", "JSON", "MD_JSON", "TOOLS"])
    parser.add_argument("--first", type=int, default=41)
    parser.add_argument("--last", type=int, default=90)
    parser.add_argument("--examples", action="store_true")
    parser.add_argument("--receipts", action="store_true", help="the receipts, in place of the three short tasks")
    options = parser.parse_args()

    for task, model in ({"receipt": Receipt} if options.receipts else TASKS).items():
        lines = (options.tasks / f"{task}.jsonl").read_text(encoding="utf-8").splitlines()
        rows = [json.loads(line) for line in lines]
        opening = [{"role": "system", "content": INSTRUCTION}, *(example_turns(rows) if options.examples else [])]
        for row in rows[options.first - 1 : options.last]:
            messages = [*map(dict, opening), {"role": "user", "content": row["text"]}]
            print(json.dumps({"task": task, "id": row["id"], **extract(options, model, messages)}), flush=True)


if __name__ == "__main__":
    main()
