"""Finding, exporting and running the pretrained models."""
