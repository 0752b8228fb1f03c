"""How well a model predicts real students, by assessing them with their recorded answers."""
