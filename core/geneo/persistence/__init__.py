"""Persistence diagrams of sublevel, lower-star filtrations."""

from geneo.persistence.diagrams import Diagrams
from geneo.persistence.engines import Engine, check_degrees, check_field, persistence

__all__ = ["Diagrams", "Engine", "check_degrees", "check_field", "persistence"]
