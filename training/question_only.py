"""A baseline that never sees the context: a bag of the question's words. A model that scores less reads nothing."""

from numeracy.evaluation.metrics import score_row
from numeracy.evaluation.tally import summarize
from numeracy.files.records import FORMAT_VERSION, Record, library_versions
from numeracy.training.recipe import Recipe, describe
from numeracy.training.run_data import load_run_data


def question_only_record(recipe: Recipe) -> Record:
    """Its scores on the recipe's test rows. The answers must be a few labels."""
    # These take seconds to import.
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    data = load_run_data(recipe, "en")
    classifier = make_pipeline(CountVectorizer(ngram_range=(1, 2), binary=True), LogisticRegression(max_iter=1000))
    classifier.fit([example.question for example in data.train], [example.answer for example in data.train])
    metrics = {}
    for split, examples in data.scored.items():
        labels = classifier.predict([example.question for example in examples])
        metrics[split] = summarize(examples, [score_row(*pair, "en") for pair in zip(examples, labels, strict=True)])
    return {
        "format_version": FORMAT_VERSION,
        "model": "logistic regression on the question's words and word pairs",
        "recipe": describe(recipe),
        "data": data.describe(),
        "metrics": metrics,
        "versions": library_versions(),
    }
