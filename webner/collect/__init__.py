"""Pages to learn from: search providers, local corpora, downloading, boilerplate removal and the cache."""
