"""Assertions for pytest or unittest. The message of a failure is irscope's diagnosis.

Each takes what the function of its subcommand takes, and gives the result if it passes.
"""

from typing import Any

import irscope

__all__ = ["assert_max_partitions", "assert_same_numbers", "assert_static_shapes"]

__tracebackhide__ = True  # pytest then shows the test's own line,
__unittest = True  # and so does unittest.


def assert_same_numbers(model: object, other: object = None, **options: Any) -> irscope.Result:
    """Fails unless `irscope.compare` gives the verdict "match".

    With neither `other` nor `against`, that compares the model after its passes with the model as
    it was written.
    """
    result = irscope.compare(model, other, **options)
    if not result:
        raise AssertionError(repr(result))
    return result


def assert_static_shapes(model: object, **options: Any) -> irscope.Result:
    """Fails if any op has a result of unknown or symbolic size. `dim` and `shape` pin inputs."""
    result = irscope.shapes(model, **{"max_dynamic": 0, **options})
    if not result:
        raise AssertionError(result.report)
    return result


def assert_max_partitions(model: object, limit: int, **options: Any) -> irscope.Result:
    """Fails if the `target` or `toolchain` takes the model in more than `limit` pieces, refuses it,
    or takes none of it.
    """
    if options.get("all_targets"):
        raise irscope.Error("assert_max_partitions needs one target, not all_targets")
    # Fixes are slow to find, and matter only to a failure.
    result = irscope.partition(model, **{"no_fixes": True, **options})
    count = result.partition_count
    if result and count <= limit and (count > 0 or limit == 0):
        return result
    if count > limit:
        headline = f"There {'is 1 partition' if count == 1 else f'are {count} partitions'}, and the limit is {limit}."
    else:
        headline = "No op is on the accelerator." if result else "The model is refused."
    raise AssertionError(f"{headline}\n\n{irscope.partition(model, **options)!r}")
