"""Named tokens, and what each may do. `web.security` holds requests to it."""
