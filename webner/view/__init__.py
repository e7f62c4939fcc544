"""The local page and JSON endpoints of `webner serve`."""
