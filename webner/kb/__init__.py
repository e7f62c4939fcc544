"""The knowledge base: its schema, its migrations and every SQL statement."""
