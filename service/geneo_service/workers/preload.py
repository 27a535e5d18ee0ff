"""Imported by the fork server alone. Workers fork from it warm, so replacing one takes milliseconds."""

import gc

from geneo_service.workers import process, warmup

__all__ = ["process"]

warmup.warm_up()
gc.freeze()
