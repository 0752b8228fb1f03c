"""Real students: classes, links, questions, answers and learning, all kept in the log."""
