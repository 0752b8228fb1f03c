"""Making a structure: from skills, from an expert, or from data."""
