"""The HTTP service and its browser page. docs/service.md is their manual."""
