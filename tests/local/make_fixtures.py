"""Writes a tiny model with random weights for each family, and what the Python `transformers` makes it say.

    python make_fixtures.py LLAMA_CPP_CHECKOUT

Needs torch, transformers and sentencepiece. llama.cpp's own converter writes each GGUF file, so that neither the
expected tokens nor the files' conventions come from the code under test.
"""

import importlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import sentencepiece
import tokenizers
import torch
import transformers

FIXTURES = Path(__file__).parent.parent / "fixtures" / "models"
TEXT = "Mira's order 12345 of 2 mugs went to Zürich,\n\n  and the mugs were paid for."
TEMPLATE = "{{ bos_token }}{% generation %}{{ messages[-1].content }}{% endgeneration %}{{ eos_token }}"
TOKENS = 12
SIZES: dict[str, Any] = {
    "vocab_size": 320,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "tie_word_embeddings": True,
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": 1,
}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 128,
}
# The converter looks for the original length beside the other sizes, and else takes Llama 3's own.
LLAMA = {"tie_word_embeddings": False, "rope_scaling": LLAMA3_ROPE, "original_max_position_embeddings": 128}
# Each family's settings, and llama.cpp's name for the way that it splits text.
FAMILIES: dict[str, tuple[dict[str, Any], str | None]] = {
    "llama": (LLAMA, "llama-bpe"),
    "qwen2": ({}, "qwen2"),
    "qwen3": ({"head_dim": 16}, "qwen2"),
    "smollm3": ({"num_hidden_layers": 4}, "smaug-bpe"),
    "gemma3_text": ({"num_hidden_layers": 6, "head_dim": 8, "query_pre_attn_scalar": 8, "sliding_window": 5}, None),
}


def byte_level(digits: str) -> tokenizers.Tokenizer:
    steps = tokenizers.pre_tokenizers
    words = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}" + digits
    words += r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = steps.Sequence(
        [steps.Split(tokenizers.Regex(words), "isolated"), steps.ByteLevel(add_prefix_space=False, use_regex=False)]
    )
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=288, special_tokens=["<s>", "</s>"], initial_alphabet=steps.ByteLevel.alphabet()
    )
    tokenizer.train_from_iterator([TEXT, "12345 12345"], trainer)
    return tokenizer


def sentence_piece(folder: Path) -> tokenizers.Tokenizer:
    """Also leaves the `tokenizer.model` that the converter reads."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([TEXT.replace("ü", "u")]),
        model_prefix=str(folder / "tokenizer"),
        model_type="bpe",
        vocab_size=SIZES["vocab_size"],
        byte_fallback=True,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        normalization_rule_name="identity",
        bos_id=0,
        eos_id=1,
        unk_id=2,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    ids = {model.id_to_piece(index): index for index in range(len(model))}
    merges = [(it[:at], it[at:]) for it in ids for at in range(1, len(it)) if it[:at] in ids and it[at:] in ids]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ids, merges, byte_fallback=True))
    tokenizer.normalizer = tokenizers.normalizers.Replace(" ", "▁")
    decoders = tokenizers.decoders
    tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
    tokenizer.add_special_tokens(["<s>", "</s>"])
    assert tokenizer.encode(TEXT).ids == model.encode(TEXT)
    return tokenizer


def random_model(family: str, settings: dict[str, Any]) -> Any:
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(family, **(SIZES | settings))
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for name, weights in model.named_parameters():
        noise = torch.randn_like(weights) * 0.25
        weights.data = (weights.data + noise if "norm" in name else noise).bfloat16().float()
    return model


def log_probabilities(model: Any, prompt: list[int]) -> list[float]:
    """Of the likeliest token, and then of each likeliest next one."""
    tokens = list(prompt)
    figures = []
    for _ in range(TOKENS):
        best = model(torch.tensor([tokens])).logits[0, -1].log_softmax(0).max(0)
        tokens.append(int(best.indices))
        figures.append(round(best.values.item(), 4))
    assert 1 not in tokens[len(prompt) :], "the reply ends early"
    return figures


def convert(folder: Path, file: Path, split: str | None) -> None:
    converter = importlib.import_module("convert_hf_to_gguf")
    arguments = ["convert", str(folder), "--outfile", str(file), "--outtype", "bf16"]
    # The converter knows the way of splitting only of published tokenizers.
    with (
        mock.patch.object(converter.TextModel, "get_vocab_base_pre", return_value=split),
        mock.patch.object(sys, "argv", arguments),
    ):
        converter.main()


def write(family: str, settings: dict[str, Any], split: str | None, scratch: Path) -> None:
    tokenizer = byte_level("" if split == "qwen2" else "{1,3}") if split else sentence_piece(scratch)
    tokenizer.save(str(scratch / "tokenizer.json"), pretty=False)
    chat = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}
    (scratch / "tokenizer_config.json").write_text(json.dumps(chat | {"chat_template": TEMPLATE}))
    model = random_model(family, settings)
    prompt = tokenizer.encode(f"<s>{TEXT}</s>").ids
    expected = {"text": TEXT, "prompt_tokens": len(prompt), "log_probabilities": log_probabilities(model, prompt)}
    model.bfloat16().save_pretrained(scratch)

    folder = FIXTURES / family
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]:
        shutil.copy(scratch / name, folder)
    convert(scratch, folder / "model.gguf", split)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def main() -> None:
    sys.path.append(sys.argv[1])
    for family, (settings, split) in FAMILIES.items():
        with tempfile.TemporaryDirectory() as scratch:
            write(family, settings, split, Path(scratch))


if __name__ == "__main__":
    main()
