"""Bootstrapping for scripts with neither spaces nor capitals, such as Chinese."""
