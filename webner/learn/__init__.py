"""Learn a knowledge base from seeds and pages."""
