"""How well the scorer agrees with the labels of a user, before and after a refit."""
