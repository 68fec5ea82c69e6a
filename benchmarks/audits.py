"""Audits the models that the docs list, or those that are named, and writes results/audits/NAME.json.

    python benchmarks/audits.py [MODEL ...] [--exact-arithmetic]

It skips what has a record, and resumes what was interrupted. The replies stay in runs/audits/.
"""

import argparse
from pathlib import Path

from transformers import AutoModelForCausalLM, AutoTokenizer

from numeracy import AuditReport, audit
from numeracy.io.records import library_versions, write_record

ROOT = Path(__file__).resolve().parents[1]
MODELS = ("calculator", "genbert-character", "genbert-digit-aware")
MODELS += ("google/flan-t5-small", "google/flan-t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct")


def with_exact_arithmetic(model: str, out: Path) -> AuditReport:
    """In bfloat16 and on half as many questions, since every reply has its working."""
    pair = AutoModelForCausalLM.from_pretrained(model, dtype="bfloat16"), AutoTokenizer.from_pretrained(model)
    return audit(pair, name=f"{model}, with exact arithmetic", out=out, limit=600, exact_arithmetic=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--exact-arithmetic", action="store_true")
    arguments = parser.parse_args()
    for model in arguments.models:
        name = Path(model).name + "-exact" * arguments.exact_arithmetic
        if not (path := ROOT / f"results/audits/{name}.json").exists():
            report = (with_exact_arithmetic if arguments.exact_arithmetic else audit)(
                model, out=ROOT / "runs/audits" / name
            )
            kept = {key: value for key, value in report.to_dict().items() if key != "replies"}
            write_record(path, kept | {"versions": library_versions()})
            print(f"{name}: {report.verdict}", flush=True)
