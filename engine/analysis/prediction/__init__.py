"""How well a model predicts real students, by replaying their answers through assessments."""
