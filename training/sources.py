"""What a run's weights come from, for its record and its card."""

from pathlib import Path

from numeracy.dataset_scripts.origins import origin_of
from numeracy.files.bundled import locate_model
from numeracy.files.records import Record, record_in
from numeracy.model_cards.licences import OURS, base_licence, declared_licence, declared_terms, training_data
from numeracy.training.recipe import Recipe
from numeracy.training.small_backbone import SMALL_BACKBONES


def sources_of(recipe: Recipe) -> Record:
    """A run that starts from an earlier one inherits its data."""
    data = [origin_of(name) for name in (recipe.data, *recipe.mix)]
    start = locate_model(recipe.model)
    if earlier := record_in(Path(start)):
        data += training_data(earlier)
        # Its owner may have restricted it since.
        licence = next((each.licence for each in declared_terms(Path(start))), base_licence(earlier))
    else:
        licence = OURS if start in SMALL_BACKBONES else declared_licence(start)
    return {"base_licence": licence, "data": [source._asdict() for source in dict.fromkeys(data)]}
