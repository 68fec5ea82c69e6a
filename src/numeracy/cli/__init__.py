"""Private: the `numeracy` command."""
