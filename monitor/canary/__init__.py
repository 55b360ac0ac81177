"""The verdict on a release: promote, roll back or wait. It has no store and no clock."""
