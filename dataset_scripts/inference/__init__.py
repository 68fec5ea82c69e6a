"""Private: finds how a number in a sentence follows from a table or a text. It serves the miner and `check`."""
