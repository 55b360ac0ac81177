"""How often the canary verdict is wrong, and how long it takes."""
