"""Named-entity recognition from ten example names per type."""
