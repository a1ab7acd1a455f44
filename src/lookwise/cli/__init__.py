"""The `lookwise` command: a thin shell over the Python API."""
