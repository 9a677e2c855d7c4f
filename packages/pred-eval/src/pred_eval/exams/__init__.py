"""What a model is asked: a corpus's tests, a labelled array, or a general benchmark."""
