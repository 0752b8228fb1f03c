"""The web face of a classroom: pages for students and teachers, and a JSON API."""
