"""Reading text without a model: sentences, claims, words, numbers and structure."""
