"""A function for each subcommand. `irscope SUBCOMMAND --help` lists the options of each."""

import os
from collections.abc import Sequence
from typing import Any

from irscope._request import Request
from irscope._results import Result, RunResult, with_notices


def stages(model: object, **options: Any) -> Result:
    """Lists the stages of a compilation, with their op counts."""
    return with_notices(Result("stages", Request([model], options)))


def shapes(model: object, **options: Any) -> Result:
    """Says at which sizes a model runs, and where each dynamic shape comes from."""
    return with_notices(Result("shapes", Request([model], options)))


def partition(model: object, **options: Any) -> Result:
    """Says what an accelerator takes, and why not the rest. Give `target` or `toolchain`."""
    return with_notices(Result("partition", Request([model], options)))


def compare(model: object, other: object = None, **options: Any) -> Result:
    """Compares every tensor with those of `other`, or of the engine, stage or arrays `against`."""
    models = [model] if other is None else [model, other]
    return with_notices(Result("compare", Request(models, options)))


def accuracy(model: object, reference: object, dataset: object = None, **options: Any) -> Result:
    """Measures what quantisation costs on `dataset`, and ranks the parts that cost most."""
    request = Request([model, reference], {"dataset": dataset, **options})
    return with_notices(Result("accuracy", request))


def run(model: object, inputs: object = None, **options: Any) -> RunResult:
    """Runs a model on the CPU. Inputs that are not given are generated."""
    return with_notices(RunResult("run", Request([model], {"inputs": inputs, **options})))


def export(model: object, output: str | os.PathLike[str], **options: Any) -> Result:
    """Writes a stage as .onnx, .txt, .svg, .png, .dot or .html, by the suffix of `output`."""
    return with_notices(Result("export", Request([model], {"output": output, **options})))


def split(
    model: object,
    output: str | os.PathLike[str],
    at: str | Sequence[str] | None = None,
    **options: Any,
) -> Result:
    """Cuts a model at the tensors `at`, and writes the parts into the folder `output`."""
    return with_notices(Result("split", Request([model], {"output": output, "at": at, **options})))


def diff(model: object, other: object = None, **options: Any) -> Result:
    """Lists what a stage changed, or how two models or dumps differ."""
    models = [model] if other is None else [model, other]
    return with_notices(Result("diff", Request(models, options)))


def memory(model: object, **options: Any) -> Result:
    """Gives the buffers of a model, and the peak of live memory."""
    return with_notices(Result("memory", Request([model], options)))


def outline(model: object, **options: Any) -> Result:
    """Lists the boxes that the window opens with: modules, repeated blocks and inputs."""
    return with_notices(Result("outline", Request([model], options)))


def inspect(model: object, node: str, **options: Any) -> Result:
    """Gives a node with its module, and the line of code that made it."""
    return with_notices(Result("inspect", Request([model], {"node": node, **options})))


def history(model: object, node: str, **options: Any) -> Result:
    """Lists the passes that touched an op."""
    return with_notices(Result("history", Request([model], {"node": node, **options})))


def find(model: object, op: str | None = None, **options: Any) -> Result:
    """Counts an `op` or a `text` in every stage."""
    return with_notices(Result("find", Request([model], {"op": op, **options})))
