"""Make Hugging Face models good with numbers, and measure whether they are.

The names in `__all__` are the public interface. Every submodule is private and may change.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from numeracy._version import __version__
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_numbers import Number, find_numbers

if TYPE_CHECKING:
    from numeracy.auditing.report import AuditReport
    from numeracy.auditing.run import audit
    from numeracy.checking.check import CheckedNumber, check
    from numeracy.evaluation.evaluate import evaluate
    from numeracy.inference.ask import ask
    from numeracy.modeling.answers import Answer
    from numeracy.modeling.architectures import register
    from numeracy.modeling.exact_arithmetic import ExactArithmetic
    from numeracy.modeling.text_problems import Operand
    from numeracy.models.retrofit import retrofit
    from numeracy.training.contrastive import NumeracyTrainer, add_contrastive_loss
    from numeracy.training.pretraining_tools import add_table_tokens, mine
    from numeracy.training.reward import numeric_reward
    from numeracy.training.run import train

__all__ = [
    "Answer",
    "AuditReport",
    "CheckedNumber",
    "ExactArithmetic",
    "Number",
    "NumeracyError",
    "NumeracyTrainer",
    "Operand",
    "__version__",
    "add_contrastive_loss",
    "add_table_tokens",
    "ask",
    "audit",
    "check",
    "evaluate",
    "find_numbers",
    "mine",
    "numeric_reward",
    "register",
    "retrofit",
    "train",
]

# These need torch or numpy, which take time to import, so they load on first use.
_LAZY_MODULES = {
    "Answer": "numeracy.modeling.answers",
    "AuditReport": "numeracy.auditing.report",
    "CheckedNumber": "numeracy.checking.check",
    "ExactArithmetic": "numeracy.modeling.exact_arithmetic",
    "NumeracyTrainer": "numeracy.training.contrastive",
    "Operand": "numeracy.modeling.text_problems",
    "add_contrastive_loss": "numeracy.training.contrastive",
    "add_table_tokens": "numeracy.training.pretraining_tools",
    "ask": "numeracy.inference.ask",
    "audit": "numeracy.auditing.run",
    "check": "numeracy.checking.check",
    "evaluate": "numeracy.evaluation.evaluate",
    "mine": "numeracy.training.pretraining_tools",
    "numeric_reward": "numeracy.training.reward",
    "register": "numeracy.modeling.architectures",
    "retrofit": "numeracy.models.retrofit",
    "train": "numeracy.training.run",
}

if not TYPE_CHECKING:  # A visible __getattr__ would make type checkers accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'numeracy' has no attribute {name!r}")
        return getattr(_import_module(_LAZY_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
