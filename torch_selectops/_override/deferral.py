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
    with suppress(AttributeError, ImportError):
        from torch._C._dynamo import eval_frame as frames

        translator = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
        if not translator.export:
            function, argument = map(translator.symbolic_locals.get, ("function", "argument"))
            # Or else Dynamo would compile that call, and what it calls, in their turn.
            never = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
            frames.set_code_exec_strategy(function.get_code(), never)
            translator.output.root_tx.debug_locals.append((function, [argument]))
