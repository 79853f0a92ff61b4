"""Runs Python after a compiled graph, with no graph break, no guard on its effects and no op."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any


def call_after_each_run(function: Callable[[Any], None], argument: Any) -> None:
    """For code that Dynamo is tracing. An exported program makes no such call."""
    from torch._dynamo.comptime import comptime  # slow to import

    comptime(_enqueue)


def _enqueue(context: Any) -> None:
    """Dynamo does this itself for `print`, but only in the outermost function.

    The queue is private. A torch without it loses the call, and nothing else.
    """
    from torch._dynamo.eval_frame import skip_code

    with suppress(AttributeError):
        translator = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
        if not translator.export:
            function, argument = map(translator.symbolic_locals.get, ("function", "argument"))
            skip_code(function.get_code())  # or Dynamo would compile that call in its turn
            translator.output.root_tx.debug_locals.append((function, [argument]))
