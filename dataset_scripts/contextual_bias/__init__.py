"""A reconstruction of the contextual-bias QA dataset of Du et al. (2024), section 3."""
