"""Programs that Weir runs for what only a Python library can read. They decide nothing.

Each reads a JSON request and answers on standard output. One that fails says why in one line.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn


def run(work: Callable[[dict[str, Any]], None], extra: Callable[[dict[str, Any]], str]) -> NoReturn:
    """`extra` names the extra of the Python package that brings what the request needs."""
    request = json.load(sys.stdin)
    problem = ""
    try:
        work(request)
        sys.stdout.flush()
    except ModuleNotFoundError as missing:
        problem = f"{sys.executable} lacks {missing.name}; install Weir's extra [{extra(request)}]"
    except Exception as error:
        problem = " ".join(str(error).split()) or type(error).__name__
    print(problem, file=sys.stderr, flush=True)
    os._exit(bool(problem))  # The libraries' threads can hang or crash an orderly exit.
