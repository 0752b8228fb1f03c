"""LTI 1.3 Advantage: being a tool inside a learning management system, which is the platform."""
