"""The validity study of a log, after Cosyn et al., "Assessing Mathematical Knowledge"."""
