"""Other tools' question banks, as courses.

One module a format gives `drafts.Entry` objects, and `tables.question_table` turns each one's
draft into a course file's question.
"""
