"""Checks our requests, and the mock replies that the tests trust, against the types of the vendors' own SDKs.

    cargo run --bin exchanges | python tests/vendors/check.py
"""

import functools
import json
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import anthropic.types as anthropic
from google.ai import generativelanguage_v1beta as gemini
from jsonschema import Draft202012Validator
from openai.types import chat, responses
from pydantic import TypeAdapter

# Each pair is for a whole reply, then for a streamed one.
REQUESTS: dict[str, tuple[Any, Any]] = {
    "chat": (
        chat.completion_create_params.CompletionCreateParamsNonStreaming,
        chat.completion_create_params.CompletionCreateParamsStreaming,
    ),
    "responses": (
        responses.response_create_params.ResponseCreateParamsNonStreaming,
        responses.response_create_params.ResponseCreateParamsStreaming,
    ),
    "anthropic": (
        anthropic.message_create_params.MessageCreateParamsNonStreaming,
        anthropic.message_create_params.MessageCreateParamsStreaming,
    ),
}
REPLIES: dict[str, tuple[Any, Any]] = {
    "chat": (chat.ChatCompletion, chat.ChatCompletionChunk),
    "responses": (responses.Response, responses.ResponseStreamEvent),
    "anthropic": (anthropic.Message, anthropic.RawMessageStreamEvent),
}


@functools.cache
def request_validator(wire: str, streams: bool) -> Draft202012Validator:
    """Pydantic alone lets stray keys through, so this closes every object of the type's schema."""
    schema = TypeAdapter(REQUESTS[wire][streams]).json_schema()
    for part in [schema, *schema["$defs"].values()]:
        if "properties" in part:
            part.setdefault("additionalProperties", False)
    return Draft202012Validator(schema)


@functools.cache
def reply_reader(wire: str, streams: bool) -> Callable[[str], object]:
    if wire == "gemini":
        return gemini.GenerateContentResponse.from_json
    return TypeAdapter(REPLIES[wire][streams]).validate_json


def check_request(wire: str, streams: bool, body: dict) -> None:
    if wire == "gemini":
        gemini.GenerateContentRequest.from_json(json.dumps(body))
        roles = {turn["role"] for turn in body["contents"]}
        assert roles <= {"user", "model"}, roles
    else:
        request_validator(wire, streams).validate(body)


def check_reply(wire: str, streams: bool, text: str) -> None:
    events = [line.removeprefix("data: ") for line in text.split("\n") if line.startswith("data: {")]
    for part in events if streams else [text]:
        reply_reader(wire, streams)(part)


def failure(check: Callable[..., None], *arguments: object) -> str | None:
    try:
        check(*arguments)
    except Exception as error:  # noqa: BLE001 - each SDK raises its own.
        return str(error)[:600]
    return None


def main() -> None:
    checked: Counter[str] = Counter()
    failures = 0
    for exchange in map(json.loads, sys.stdin):
        wire, streams, request, reply = (exchange[key] for key in ("wire", "streams", "request", "reply"))
        found = [failure(check_request, wire, streams, request), reply and failure(check_reply, wire, streams, reply)]
        if not checked[wire] and not failure(check_request, wire, streams, {**request, "stray": 1}):
            found.append("a stray key passes, so this check is blind")
        checked[wire] += 1
        for message in filter(None, found):
            failures += 1
            print(f"FAIL {wire}, {exchange['case']}, streams: {streams}: {message}")
    print(f"{checked.total()} exchanges of {len(checked)} wire formats, {failures} failures")
    sys.exit(failures > 0 or checked.keys() != {*REQUESTS, "gemini"})


if __name__ == "__main__":
    main()
