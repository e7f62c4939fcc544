"""Rules, gazetteers, numeric entities, name variants and relations."""
