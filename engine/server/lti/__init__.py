"""The pages and addresses for learning management systems. They need the extra `lti`."""
