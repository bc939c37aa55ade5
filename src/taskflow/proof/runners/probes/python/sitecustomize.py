"""Python imports this as it starts, because its folder leads PYTHONPATH."""

import os
import sys


def _start() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    if sys.version_info >= (3, 8) and "taskflow_probes" not in sys.modules:
        package = sys.modules["taskflow_probes"] = type(sys)("taskflow_probes")
        package.__path__ = [os.path.join(folder, "taskflow_probes")]
        package.__file__ = os.path.join(folder, "taskflow_probes", "__init__.py")
        with open(package.__file__, "rb") as file:
            exec(compile(file.read(), "<taskflow>", "exec"), package.__dict__)  # See _Loader for the name.
        package.install()

    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The one that this module hides, if there is one.
    except ImportError:
        sys.modules[__name__] = ours


_start()
