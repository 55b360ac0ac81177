from tests.review.conftest import new_site, site

__all__ = ["new_site", "site"]
