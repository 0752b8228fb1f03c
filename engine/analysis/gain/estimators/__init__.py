"""Which estimator to use: the comparative simulations, their trees, and the advice."""
