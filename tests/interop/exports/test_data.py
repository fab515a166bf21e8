"""Each layout of data gives the right tokens and labels, and a bad file is named before any model loads."""

import gzip
import json
from pathlib import Path

import pyarrow.parquet
import pytest
import tokenizers
import transformers
import trl

from data_encoding import Encoder, PairEncoder, load_data
from data_formats import sample_of
from exports import bundles, runs
from exports.runs import ONE_GPU

pytestmark = pytest.mark.usefixtures("models")  # for its datasets cache
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}"
    "{% for call in m['tool_calls'] or [] %}{{ call['function']['name'] }}({{ call['function']['arguments']['x'] }})"
    "{% endfor %}<|im_end|>{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant{{ '\\n' }}{% endif %}"
)


def byte_tokenizer(template=CHATML, markers=("<|im_start|>", "<|im_end|>"), eos="</s>"):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    model = tokenizers.Tokenizer(tokenizers.models.BPE({each: at for at, each in enumerate(alphabet)}, []))
    model.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    model.decoder = tokenizers.decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=model, bos_token="<s>", eos_token=eos)
    tokenizer.add_special_tokens({"additional_special_tokens": list(markers)})
    tokenizer.chat_template = template
    return tokenizer


def shown(tokenizer, row):
    """The text, with what is learned in «»."""
    text, inside = "", False
    for token, label in zip(row["input_ids"], row["labels"], strict=True):
        assert label in (token, -100)
        text += "" if inside == (label != -100) else "»" if inside else "«"
        text, inside = text + tokenizer.decode([token]), label != -100
    return text + "»" * inside


def load(folder, name, content, tokenizer=None, length=500, encoder=Encoder):
    """Gives the rows, and what was said of them."""
    tokenizer, said = tokenizer or byte_tokenizer(), []
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = load_data(folder / name, encoder(tokenizer, length), said.append)
    return [shown(tokenizer, row) if encoder is Encoder else row for row in rows], "\n".join(said)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def turns(*texts):
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def asked(text):
    return f"<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n"


SYSTEM = "<|im_start|>system\nS<|im_end|>\n"
EXCHANGE = asked("Q") + "«A<|im_end|>»\n"
SECOND = asked("R") + "«B<|im_end|>»\n"
SHAREGPT = [{"from": "human", "value": "Q"}, {"from": "gpt", "value": "A"}]
CALL = {"type": "function", "function": {"name": "f", "arguments": '{"x": 1}'}}


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"messages": turns("Q", "A", "R", "B")}, EXCHANGE + SECOND),
        ({"messages": [{"role": "system", "content": "S"}, *turns("Q", "A")], "text": "x"}, SYSTEM + EXCHANGE),
        ({"messages": turns([{"type": "text", "text": "Q"}], "A")}, EXCHANGE),
        (
            {"messages": [*turns("Q"), {"role": "assistant", "content": "A", "weight": 0}, *turns("R", "B")]},
            asked("Q") + "A<|im_end|>\n" + SECOND,
        ),
        (
            {"messages": [*turns("Q"), {"role": "assistant", "content": None, "tool_calls": [CALL]}]},
            asked("Q") + "«f(1)<|im_end|>»\n",
        ),
        ({"conversations": SHAREGPT, "system": "S", "id": 7}, SYSTEM + EXCHANGE),
        ({"instruction": "Q", "input": "", "output": "A", "text": "x"}, EXCHANGE),
        ({"instruction": "Q", "input": "I", "output": "A"}, asked("Q\n\nI") + "«A<|im_end|>»\n"),
        ({"instruction": "R", "output": "B", "history": [["Q", "A"]]}, EXCHANGE + SECOND),
        ({"instruction": "Q", "question": "I", "answer": "A"}, asked("Q\n\nI") + "«A<|im_end|>»\n"),
        ({"instruction": "Q", "input": float("nan"), "output": "A"}, EXCHANGE),
        ({"prompt": json.dumps(turns("Q")), "completion": json.dumps(turns("Q", "A")[1:])}, EXCHANGE),
        (
            {"messages": [*turns("Q"), {"role": "assistant", "content": "A", "train": False}, *turns("R", "B")]},
            asked("Q") + "A<|im_end|>\n" + SECOND,
        ),
        ({"question": "Q", "answer": 42}, asked("Q") + "«42<|im_end|>»\n"),
        ({"prompt": "Q", "completion": "A"}, EXCHANGE),
        ({"prompt": asked("Q"), "completion": "A"}, asked("Q") + "«A</s>»"),
        (
            {"prompt": turns("Q", "A", "R"), "completion": [{"role": "assistant", "content": "B"}]},
            asked("Q") + "A<|im_end|>\n" + SECOND,
        ),
        ({"text": "Some text"}, "«Some text</s>»"),
    ],
)
def test_each_layout(row, expected, tmp_path):
    assert load(tmp_path, "data.jsonl", lines(row))[0] == [expected]


PAIRS = [{"instruction": "Q", "output": "A"}, {"instruction": "R", "output": "B"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.json", json.dumps(PAIRS, indent=2)),
        ("data.json", json.dumps({"version": 1, "data": PAIRS}, indent=2)),
        ("data.json", lines(*PAIRS)),
        ("data.txt", lines(*PAIRS)),
        pytest.param("data.jsonl.gz", gzip.compress(lines(*PAIRS).encode()), id="gzip"),
        ("data.jsonl", "\ufeff" + lines(*PAIRS).replace("\n", "\r\n\r\n")),
        ("data.csv", '\ufeffInstruction, Output\r\nQ,A\r\n,\r\n"R",B'),
        ("data.CSV", "instruction;output\nQ;A\n  \nR;B\n"),
        ("data.tsv", "instruction\toutput\nQ\tA\nR\tB\n"),
    ],
)
def test_each_kind_of_file(name, content, tmp_path):
    assert load(tmp_path, name, content)[0] == [EXCHANGE, SECOND]


def test_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"messages": turns("Q", "A")}]), tmp_path / "made")
    assert load(tmp_path, "data.parquet", (tmp_path / "made").read_bytes())[0] == [EXCHANGE]


def test_long_text_is_split_and_a_long_chat_is_cut(tmp_path):
    assert load(tmp_path, "book.txt", "0123456789", length=4)[0] == ["«0123»", "«4567»", "«89</s>»"]
    chats = lines(*({"messages": each} for each in (turns("Q", "ABCDEF"), turns("Q" * 30, "A"), turns("Q"))))
    rows, said = load(tmp_path, "data.jsonl", chats, length=23)
    assert rows == [asked("Q") + "«ABC»"]
    for words in (
        "1 samples are cut to 23",
        "1 samples are left out, as their answers",
        "1 samples are left out, as they",
    ):
        assert words in said


def test_a_changed_file_is_read_again(tmp_path):
    for text in "one", "two":
        assert load(tmp_path, "data.jsonl", lines({"text": text}))[0] == [f"«{text}</s>»"]


def test_a_base_model_gets_a_template_only_for_chats(tmp_path):
    tokenizer = byte_tokenizer(None)
    assert load(tmp_path, "a.jsonl", lines({"prompt": "Q", "completion": " A"}), tokenizer)[0] == ["Q« A</s>»"]
    assert not tokenizer.chat_template
    rows, said = load(tmp_path, "b.jsonl", lines({"messages": turns("Q", "A")}), tokenizer)
    assert rows == ["<s>### User:\nQ\n\n### Assistant:\n«A</s>»\n\n"]
    assert "no chat template" in said
    assert (
        tokenizer.apply_chat_template(turns("Q"), tokenize=False, add_generation_prompt=True) == rows[0].split("«")[0]
    )


CHOSEN, REJECTED = turns("Q", "A"), turns("Q", "B")


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "Q", "chosen": "A", "rejected": "B"},
        {"prompt": turns("Q"), "chosen": CHOSEN[1:], "rejected": REJECTED[1:]},
        {"prompt": "Q", "chosen": CHOSEN, "rejected": REJECTED, "messages": CHOSEN},
        {"chosen": CHOSEN, "rejected": REJECTED},
        {"instruction": "Q", "input": "", "chosen": "A", "rejected": "B"},
        {"conversations": SHAREGPT[:1], "chosen": SHAREGPT[1], "rejected": {"from": "gpt", "value": "B"}},
    ],
)
def test_each_layout_of_pairs(row, tmp_path):
    rows, _ = load(tmp_path, "data.jsonl", lines(row), encoder=PairEncoder)
    assert rows == [{"prompt": turns("Q"), "chosen": CHOSEN[1:], "rejected": REJECTED[1:]}]


def test_a_pair_keeps_its_system_prompt(tmp_path):
    (row,), _ = load(
        tmp_path, "a.jsonl", lines({"system": "S", "chosen": CHOSEN, "rejected": REJECTED}), encoder=PairEncoder
    )
    assert row["prompt"] == [{"role": "system", "content": "S"}, *turns("Q")]


GOOD = lines({"messages": turns("Q", "A")})


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jsonl", GOOD + '{"messages": [\n', "line 2, column 15 is not valid JSON"),
        ("a.jsonl", GOOD + lines({"body": "x"}), 'line 2: it has "body", and a row needs "messages"'),
        ("a.jsonl", lines({"messages": [{"role": "narrator", "content": "x"}]}), 'line 1: the role "narrator"'),
        ("a.jsonl", lines({"messages": turns("Q", None)}), '"content" must be text'),
        ("a.jsonl", lines({"messages": turns([{"type": "image"}], "A")}), "planned for text alone"),
        ("a.jsonl", lines({"messages": turns("Q", "A"), "images": ["x.png"]}), "planned for text alone"),
        ("a.jsonl", lines({"prompt": "Q", "chosen": "A", "rejected": "B"}), "training.objective=dpo"),
        ("a.jsonl", lines({"text": "\ud83d"}), "half of a character"),
        ("a.jsonl", lines({"messages": turns("Q")}), "no sample has an answer"),
        ("a.jsonl", lines({"prompt": "Q", "completion": "A", "label": False}), "marks the answer as unwanted"),
        ("a.jsonl", lines({"instruction": "Q", "output": float("nan")}), 'it has "instruction", and a row needs'),
        ("a.jsonl", "\n", "it has no samples"),
        ("a.json", '["x"]', "item 1: each row must be a JSON object"),
        ("a.jsonl", GOOD.encode("utf-16"), "Save it as UTF-8"),
        ("a.csv", "instruction,output\nQ,caf\xe9\n".encode("cp1252"), "Save it as UTF-8"),
        ("a.csv", "instruction,output\nQ,A, and more\n", "line 2 has more cells than the header"),
    ],
)
def test_a_bad_file_is_named(name, content, words, tmp_path):
    with pytest.raises(SystemExit) as refusal:
        load(tmp_path, name, content)
    assert str(refusal.value).startswith(str(tmp_path / name))
    assert words in str(refusal.value)


def test_a_bad_file_stops_the_run_before_the_model_loads(models, tmp_path, capfd):
    choices = {"strategy": {"engine": "ddp"}, "training": {}, "hardware": ONE_GPU}
    plan = runs.make_bundle(choices, models["llama"], tmp_path)
    with (tmp_path / "data.jsonl").open("a") as file:
        file.write("{")
    with pytest.raises(AssertionError, match="captured traceback"):
        runs.train(plan, tmp_path, lambda: setattr(transformers.AutoModelForCausalLM, "from_pretrained", None))
    assert capfd.readouterr().err.strip().splitlines()[-1].startswith("data.jsonl: line 17, column 2")


@pytest.mark.skipif(not bundles.NEWEST, reason="this TRL has no templates")
@pytest.mark.parametrize(
    ("name", "markers"),
    [
        ("qwen2_5", ["<|im_start|>", "<|im_end|>"]),
        ("smollm2", ["<|im_start|>", "<|im_end|>"]),
        ("llama3_1", ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]),
        ("gemma3", ["<start_of_turn>", "<end_of_turn>"]),
        ("phi4", ["<|im_start|>", "<|im_sep|>", "<|im_end|>"]),
        ("mistral", ["[INST]", "[/INST]"]),
    ],
)
def test_the_answers_are_those_that_trl_marks(name, markers):
    """For a template that TRL does not know, the answers are found by rendering. Here both can be compared."""
    template = (Path(trl.__file__).parent / "chat_templates" / f"{name}.jinja").read_text()
    tokenizer = byte_tokenizer(template, markers)
    marked = trl.chat_template_utils.get_training_chat_template(tokenizer, require_prefix_preservation=False)
    chat = sample_of({"system": "Be brief.", "messages": turns("One?", "Yes.", "Two?", "No.")}, preference=False)
    found, expected = (shown(tokenizer, next(Encoder(tokenizer, 999, each).rows(chat))) for each in (None, marked))

    def answers(text):
        return [part.split("»")[0].strip() for part in text.split("«")[1:]]

    assert answers(found) == answers(expected)
    assert [answer[:3] for answer in answers(found)] == ["Yes", "No."]
