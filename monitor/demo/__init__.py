"""A made-up support bot whose answers go bad, and the show that watches it."""
