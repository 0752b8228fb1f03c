"""The tree of projections and exact inference on it. Notions are numbers here, not names."""
