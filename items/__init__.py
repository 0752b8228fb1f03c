"""What a student is asked. It holds the bundled courses."""

import lazy_loader

# The exports are listed in __init__.pyi and load on first use, so commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
