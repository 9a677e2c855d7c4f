"""The `classical` baseline: measurements and rules, with no neural network.

Each task has a module of its name, whose `answer(request, task)` gives the text that a model would write, and the
probability that it is right.
"""
