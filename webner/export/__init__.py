"""Results and knowledge bases in the forms that other tools read."""
