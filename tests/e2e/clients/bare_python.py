"""Usage: bare_python.py FAILURE SCRIPT [ARGUMENT...].

Runs a script in a Python whose compiled add-ons fail to import, with the exception FAILURE.
"""

import builtins
import runpy
import sys

COMPILED = ("grpc", "numpy", "PIL", "tqdm", "google._upb", "google.protobuf.pyext")


class Refuser:
    def __init__(self, failure):
        self._failure = failure

    def find_spec(self, name, path=None, target=None):
        if any(f"{name}.".startswith(f"{each}.") for each in COMPILED):
            failure = ImportError if name.startswith("google") else self._failure
            raise failure(f"DLL load failed while importing {name}")


if __name__ == "__main__":
    sys.meta_path.insert(0, Refuser(getattr(builtins, sys.argv[1])))
    sys.argv = sys.argv[2:]
    runpy.run_path(sys.argv[0], run_name="__main__")
