"""Tiny checkpoints and other helpers that several test files share."""

import csv
import json
import os
import string
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

WORDS = "question context how many are there in the box has and more is cups pens of fee mass".split()  # noqa: SIM905
NUMBER_PIECES = ["12", "20", "100", "2019", "48", "13", "75", "000"]
QUESTIONS = [
    {
        "question": f"how many {thing} are there",
        "context": f"the box has {count} {thing} and {count % 3 + 1} more",
        "answer": str(count + count % 3 + 1),
    }
    for count in range(10, 22)
    for thing in ("cups", "pens")
]
REPORT_QUESTIONS = [
    {"question": "What was the rise?", "context": f"We sell cups. Sales rose ${n}.5 to ${n + 112}.7 from $112.2."}
    | {"answer": f"{n}.5"}
    for n in range(20, 40)
]
PAIRS = [
    {
        "source": f"<R> <C> box <C> mass <C> fee <R> <C> cups <C> {n}.5 <C> 7 <R> <C> pens <C> 11.2 <C> 9 <CAP> box",
        "target": f"The mass of cups is {n}.5 and {n - 11}.3 more than pens.",
    }
    for n in range(30, 54)
]


def tiny_tokenizer(kind):
    if kind in ("bart", "roberta"):
        trained = ByteLevelBPETokenizer()
        corpus = [" ".join([*WORDS, *NUMBER_PIECES, *(f".{piece}" for piece in NUMBER_PIECES), "(."])] * 3
        trained.train_from_iterator(
            corpus, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"], show_progress=False
        )
        model = json.loads(trained.to_str())["model"]
        return transformers.RobertaTokenizer(vocab=model["vocab"], merges=[tuple(pair) for pair in model["merges"]])
    if kind in ("gpt2", "llama"):
        return _causal_tokenizer(kind)
    if kind == "bert":
        characters = string.ascii_lowercase + string.digits + string.punctuation + "−€"
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
        pieces += [prefix + piece for piece in [*characters, *NUMBER_PIECES] for prefix in ("", "##")]
        return transformers.BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
    # Like T5's, it lacks `<`, `^` and the Unicode minus.
    singles = ["▁", *string.ascii_letters, *string.digits, *".,:;?!$%()-+/'"]
    longer = [f"▁{piece}" for piece in WORDS + NUMBER_PIECES] + NUMBER_PIECES
    vocabulary = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0)]
    vocabulary += [(piece, -8.0) for piece in singles] + [(piece, -5.0) for piece in longer]
    return transformers.T5Tokenizer(vocab=vocabulary, extra_ids=0)


def _causal_tokenizer(kind):
    """GPT-2's is byte-level. Llama's has SentencePiece's spaces, falls back on bytes, and chats."""
    if kind == "gpt2":
        model = json.loads(tiny_tokenizer("bart").backend_tokenizer.to_str())["model"]
        merges, ends = (
            [tuple(pair) for pair in model["merges"]],
            dict.fromkeys(("bos_token", "eos_token", "unk_token"), "</s>"),
        )
        return transformers.GPT2Tokenizer(vocab=model["vocab"], merges=merges, **ends)
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *string.ascii_letters]
    pieces += [*string.digits, *".,:?", "12", "▁t", "he", "▁the"]
    merges = [("1", "2"), ("▁", "t"), ("h", "e"), ("▁t", "he")]
    tokenizer = transformers.LlamaTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}, merges=merges)
    tokenizer.chat_template = (
        "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
        "{% if add_generation_prompt %}<s>assistant{{ '\n' }}{% endif %}"
    )
    return tokenizer


def save_tiny_checkpoint(kind, folder):
    torch.manual_seed(0)
    tokenizer = tiny_tokenizer(kind)
    if kind == "bart":
        layers = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in
                  {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()}  # fmt: skip
        config = transformers.BartConfig(
            vocab_size=len(tokenizer), d_model=16, scale_embedding=True, init_std=0.2, **layers
        )
        model = transformers.BartForConditionalGeneration(config)
        model.generation_config.update(no_repeat_ngram_size=3, min_length=56, max_length=142, num_beams=4)
    elif kind in ("gpt2", "llama"):
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 1024}
        sizes |= {"intermediate_size": 32} if kind == "llama" else {}
        ends = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(tokenizer), initializer_range=0.2, **sizes, **ends
        )
        model = transformers.AutoModelForCausalLM.from_config(config)
    elif kind in ("bert", "roberta"):
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(tokenizer), max_position_embeddings=514, initializer_range=0.1, **sizes
        )
        model = transformers.AutoModelForMaskedLM.from_config(config)
    else:
        config = transformers.T5Config(
            vocab_size=len(tokenizer) + 40,  # Spare rows, as the real ones have.
            **{"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0},
            tie_word_embeddings=kind != "flan",
        )
        model = transformers.T5ForConditionalGeneration(config)
        if kind == "flan":
            model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn_like(model.shared.weight))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def randomize_places(model):
    """Stands in for training, so that a test notices when the place table is lost."""
    torch.manual_seed(1)
    with torch.no_grad():
        model.get_encoder().digit_places.weight.normal_()
    return model


def encode(tokenizer, text, **options):
    """Inputs for any architecture, from one text or a list of them."""
    if not tokenizer.is_for_reader:
        return tokenizer(text, **options)
    return tokenizer("how many" if isinstance(text, str) else ["how many"] * len(text), text, **options)


def logits_of(model, tokenizer, text="What is 305 minus 17?", answer="288"):
    with torch.no_grad():
        return model.eval()(**encode(tokenizer, text, text_target=answer, return_tensors="pt")).logits


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def run_python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        cwd=cwd,
        env=os.environ | {"OMP_NUM_THREADS": "1"} | {name: str(value) for name, value in environment.items()},
        check=False,
    )


def run_without_numeracy(code, scratch, cwd=None):
    """The standard output of `code`, run offline in a process in which importing numeracy fails."""
    blocked = "import sys; sys.modules['numeracy'] = None\n"
    result = run_python(
        "-c", blocked + code, cwd=cwd or scratch, HF_MODULES_CACHE=scratch / "modules", HF_HUB_OFFLINE=1
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def hub_environment(address, scratch):
    """Points a child process's Hugging Face libraries at a local server, and at nothing else."""
    settings = {"HF_ENDPOINT": address, "HF_HOME": scratch / "hf", "HF_HUB_OFFLINE": 0, "no_proxy": "127.0.0.1"}
    return settings | {"HF_UPDATE_DOWNLOAD_COUNTS": 0, "HF_HUB_DISABLE_XET": 1, "HF_HUB_DISABLE_TELEMETRY": 1}


@contextmanager
def serve(files, headers=None):
    """A loopback server for `{path: bytes}` that answers 404 to anything else. Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            body = files.get(path, b"")
            self.send_response(200 if path in files else 404)
            self.send_header("Content-Length", str(len(body)))
            for name, value in (headers or {"X-Error-Code": "RepoNotFound"}).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
