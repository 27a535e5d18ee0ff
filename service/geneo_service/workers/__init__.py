"""Worker processes: bytes in, bytes out, and killed when a request must end."""
