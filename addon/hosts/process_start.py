"""The script of a second process. An extension is not on the path, so it loads by location."""

import importlib
import importlib.util
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    package, folder, sys.dont_write_bytecode, module, arguments = json.loads(sys.argv[-1])
    specification = importlib.util.spec_from_file_location(package, Path(folder, "__init__.py"))
    assert specification and specification.loader
    sys.modules[package] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(sys.modules[package])
    importlib.import_module(f"{package}.{module}").serve(*arguments)
