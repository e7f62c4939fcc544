"""The views that make a knowledge base pleasant to browse. `kb/README.md` explains them to users."""

import sqlite3

# The casts give both halves of `known_names` the same column types, without which SQLite uses no index to sort it.
_VIEWS = {
    "known_names": """
SELECT name, type, source, confidence, count, round,
    (SELECT text FROM lines WHERE id = line_id) AS line,
    (SELECT url FROM lines JOIN pages ON pages.id = page_id WHERE lines.id = line_id) AS url,
    folded
FROM names
WHERE folded NOT IN (SELECT folded FROM corrections WHERE type IS NULL OR type IN (SELECT type FROM types))
UNION ALL
SELECT corrections.name, corrections.type, CAST('correction' AS TEXT), CAST(1 AS REAL),
    CAST(coalesce(count, 0) AS INTEGER), CAST(0 AS INTEGER), text, url, corrections.folded
FROM corrections
LEFT JOIN names ON names.rowid = (SELECT min(rowid) FROM names WHERE folded = corrections.folded)
LEFT JOIN lines ON lines.id = line_id
LEFT JOIN pages ON pages.id = page_id
WHERE corrections.type IN (SELECT type FROM types)""",
    "uncertain_names": """
SELECT name, type, confidence, count, count * (1 - confidence) AS doubt, text AS line, url
FROM names LEFT JOIN lines ON lines.id = line_id LEFT JOIN pages ON pages.id = page_id
WHERE count * (1 - confidence) > 0 AND folded NOT IN (SELECT folded FROM corrections)""",
    "telling_contexts": """
SELECT word, position, type, count, probability, round(count / (count / probability + 10), 4) AS strength
FROM contexts WHERE count > 1 AND probability > 0""",
    "context_words": """
SELECT word, type, sum(count) AS count,
    round(1.0 * sum(count) / (SELECT sum(count) FROM contexts WHERE word = own.word), 4) AS probability
FROM contexts AS own GROUP BY word, type""",
    "type_quality": """
SELECT type,
    (SELECT count(*) FROM held_out_seeds WHERE type = types.type) AS held_out,
    (SELECT avg(predicted IS type) FROM held_out_seeds WHERE type = types.type) AS recall,
    (SELECT avg(predicted IS type) FROM held_out_seeds WHERE predicted = types.type) AS precision
FROM types""",
    "feature_weights": """
SELECT template, type_weights.value, coalesce(types.type, '(not a name)') AS type, weight.value AS weight
FROM type_weights, json_each(weights) AS weight LEFT JOIN types ON types.id = weight.key""",
}


def create(connection: sqlite3.Connection, *, temporary: bool = False) -> None:
    """Temporary views hide the file's own, so that webner never runs a query that a stranger stored."""
    for name, query in _VIEWS.items():
        connection.execute(f"CREATE {'TEMP ' if temporary else ''}VIEW {name} AS{query}")
