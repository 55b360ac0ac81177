"""What applications send: the event schema, decoding and sampling."""
