"""The ways that events reach the service."""
