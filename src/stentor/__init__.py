"""Speaker recognition that holds when people shout or speak over noise.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that a
command pays only for the libraries that it needs.
"""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """Set up the lazy imports on first use, since nothing can yet catch Ctrl-C at this import."""
    import lazy_loader

    attached = lazy_loader.attach_stub(__name__, __file__)
    globals().update(zip(("__getattr__", "__dir__", "__all__"), attached, strict=True))
    return globals()[name] if name in globals() else attached[0](name)


def __dir__() -> object:
    return __getattr__("__all__")
