"""Receive-side filters, the diagnosis that chooses among them, and their use on whole recordings.

A filter maps `(samples, **params)` to complex64 samples of the same length, timing and scale. It needs no knowledge of
the wanted signal. Frequencies are in cycles a sample.
"""
