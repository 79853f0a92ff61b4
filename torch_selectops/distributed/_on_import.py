"""Registers the ops' DTensor rules once the program has imported DTensor, whenever that is.

Importing DTensor here would cost every user a second, and not every build of torch has it.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from torch_selectops._dtensor import DTENSOR_MODULE


def _register() -> None:
    importlib.import_module("torch_selectops.distributed._rules")


class _ThenRegister(Loader):
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, loader: Loader) -> None:
        self._spec, self._loader = spec, loader

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _register()


class _Watcher(MetaPathFinder):
    """It stays on `sys.meta_path`, which another thread may be walking."""

    _is_asking_the_others = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != DTENSOR_MODULE or self._is_asking_the_others:
            return None
        self._is_asking_the_others = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking_the_others = False
        if spec is not None and spec.loader is not None:
            spec.loader = _ThenRegister(spec, spec.loader)
        return spec


if DTENSOR_MODULE in sys.modules:
    _register()
else:
    sys.meta_path.insert(0, _Watcher())
