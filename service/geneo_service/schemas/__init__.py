"""The Pydantic models of requests and responses, and how requests build core objects."""
