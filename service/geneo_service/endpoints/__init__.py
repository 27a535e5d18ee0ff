"""The computing endpoints. Importing a module registers its own."""

from geneo_service.endpoints import distances, files, geometry, learning, operators
from geneo_service.endpoints.registry import ENDPOINTS, Endpoint

__all__ = ["ENDPOINTS", "Endpoint", "distances", "files", "geometry", "learning", "operators"]
