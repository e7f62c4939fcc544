"""The pretrained masked language model that teaches during training."""
