"""The wheel, the image, and what a released version leaves behind."""
