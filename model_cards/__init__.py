"""Private: the templates of model and dataset cards."""
