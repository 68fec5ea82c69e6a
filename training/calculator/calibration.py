"""Fits a model's confidence to how often it is right on validation rows (Platt scaling)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from numeracy.evaluation.calculating import as_text
from numeracy.evaluation.metrics import score_row
from numeracy.evaluation.predict import Decoding, verdicts
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.calculator_answers import log_odds

# Pulls the fit towards the model's present values, so that a dozen right answers do not make it sure of everything.
_PRIOR_WEIGHT = 5.0
_LEAST_SLOPE = 0.05  # More belief must mean more confidence.


def calibrate(model: Model, tokenizer: Tokenizer, validation: Sequence[Example], decoding: Decoding) -> dict[str, Any]:
    """Sets the config's slope and shift, and returns them for the record."""
    config = model.config
    made = verdicts(model, tokenizer, validation, decoding, "Calibrating")
    odds = np.array([log_odds(verdict.belief) for verdict in made])
    right = [
        score_row(example, as_text(verdict.answer, config.locale), config.locale).exact_match
        for example, verdict in zip(validation, made, strict=True)
    ]
    signs, prior = 2 * np.array(right) - 1, np.array([config.confidence_slope, config.confidence_shift])

    def cost(fitted: Any) -> float:
        misfit = -log_expit(signs * (fitted[0] * odds + fitted[1])).sum()
        return float(misfit + _PRIOR_WEIGHT * np.square(fitted - prior).sum())

    best = minimize(cost, prior, bounds=[(_LEAST_SLOPE, None), (None, None)])
    config.confidence_slope, config.confidence_shift = (round(float(value), 4) for value in best.x)
    return {"calibration": {"rows": len(odds), "slope": config.confidence_slope, "shift": config.confidence_shift}}
