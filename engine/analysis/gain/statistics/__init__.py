"""The estimates of learning, with their intervals and tests."""
