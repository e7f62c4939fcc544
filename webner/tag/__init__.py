"""Load a knowledge base into arrays; detect, classify and post-process."""
