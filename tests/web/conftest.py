from tests.review.conftest import new_site, site
from tests.web.chromium import new_page, page

__all__ = ["new_page", "new_site", "page", "site"]
