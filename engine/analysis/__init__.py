"""What answers show: validity, prediction, agreement between structures, and learning."""
