"""Counts fitness evaluations per thread, so that operators pay for the networks they score."""

import threading


class _Meter(threading.local):
    evaluations = 0


meter = _Meter()
