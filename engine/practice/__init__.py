"""Learning after an assessment: mastery walks, and the state that they move."""
