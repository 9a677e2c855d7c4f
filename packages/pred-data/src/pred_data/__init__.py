"""PReD's tasks, questions and seeded corpora."""
