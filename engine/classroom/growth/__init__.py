"""How much a class has learned since its first assessments."""
