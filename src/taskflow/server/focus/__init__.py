"""Focus mode: the tool list holds only what matters now."""
