"""Counts fitness evaluations per thread, so that operators pay for the networks they score."""

import math
import threading


class _Meter(threading.local):
    evaluations = 0
    limit = math.inf
    refusals = 0

    def affords(self, cost: int) -> bool:
        affordable = self.evaluations + cost <= self.limit
        self.refusals += not affordable
        return affordable


meter = _Meter()
