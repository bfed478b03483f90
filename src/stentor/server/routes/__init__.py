"""The routes. Each parses a request, calls the library, and returns its result."""
