"""Calls a student's R function, so that a check sees what it would of a Python one."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace
from numpy.random import Generator

from fairdraw.sandbox import families
from fairdraw.sandbox.launch import Launcher
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Load, Loaded, LoadR, Parse, Parsed, Raised
from fairdraw.sandbox.protocol import Payload, ProtocolError
from fairdraw.sandbox.r.handles import RHandles
from fairdraw.sandbox.r.values import RESULT, FunctionArgument, shapes_in, shifted, to_r
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.runner import Arguments, Chains, MetNaN, Stopped
from fairdraw.sandbox.worker.errors import NOTHING_OUTSIDE, OWN_FILES_ONLY

_DENIED_OUTSIDE = re.compile(r"in `(system2?|mcfork|pipe|socketConnection|url|download\.file)`")
_DENIED_FILE = re.compile(r"cannot open (the connection|file|compressed file)")
_NAN = re.compile(
    r"missing value where TRUE/FALSE needed|NA/NaN|NA in probability vector|non-finite"
    r"|infinite or missing values"
)
_COUNTING = (
    "Your function gets and returns indices that count from 1. Where a report shows them, it"
    " counts from 0."
)


class RRunner(RemoteRunner):
    _INTERPRETER = "R"
    _HANDLES = RHandles

    def __init__(
        self,
        launcher: Launcher,
        job: Load,
        limits: Limits,
        rng: Generator,
        provided: Arguments,
        confined: bool,
    ) -> None:
        in_r = {}
        for name, value in provided.items():
            in_r[name] = to_r(shifted(value, 1) if name in job.indices else value)
        super().__init__(launcher, _in_r(job), limits, rng, in_r)
        self._confined = confined

    def outline(self, texts: Sequence[str], trees: bool) -> bytes:
        """The JSON that `outline.R` makes of some code, in a worker that does nothing else."""
        with self._in_protocol():
            self._start()
            encoded = [text.encode() for text in texts]
            self._send(Parse([len(text) for text in encoded], trees), Payload(b"".join(encoded)))
            message, payload = self._receive()
            if not isinstance(message, Parsed):
                raise ProtocolError("a message out of turn")
        return bytes(payload.data)

    def _load(self) -> Loaded:
        loaded = super()._load()
        if self._job.indices:
            self.notes.append(_COUNTING)
        return loaded

    def _exchange(
        self, arguments: Arguments, repeat: int | None, chains: Chains | None, parts: bool = False
    ) -> Any:
        starts = chains["starts"] if chains else {}
        shapes = {*shapes_in([*arguments.values()]), *(rows.shape[1:] for rows in starts.values())}

        def sent(values: Arguments) -> dict[str, Any]:
            return {name: self._argument(name, values[name], shapes) for name in values}

        if parts:
            return super()._exchange(sent(arguments), None, None, parts)
        if chains:
            own = chains | {"starts": sent(starts)}
            result = super()._exchange(sent(arguments), None, own)
        else:
            result = super()._exchange(sent(arguments), repeat, None)
        return self._read(result, arguments, repeat, chains)

    def _read(
        self, result: Any, arguments: Arguments, repeat: int | None, chains: Chains | None
    ) -> Any:
        if chains:
            return self._paths(result, chains)
        if repeat and isinstance(result, list | np.ndarray) and self._places(RESULT):
            return [self._from_one(each) for each in result]
        result = self._from_one(result)
        return result if repeat else _with_row(result, arguments.get("size"))

    def _argument(self, name: str, value: Any, shapes: set[tuple[int, ...]]) -> Any:
        if callable(value) and not self._handles.lecturers_source(value):
            return FunctionArgument(value, shapes, self._places(name))
        return to_r(shifted(value, 1) if name in self._job.indices else value)

    def _places(self, owner: str) -> set[str]:
        """What is declared to hold indices within a function argument, or within the result."""
        places = (place.partition(".") for place in self._job.indices)
        return {inner for outer, _, inner in places if outer == owner}

    def _from_one(self, result: Any) -> Any:
        parts = self._places(RESULT)
        if parts and isinstance(result, dict):  # Which of them hold indices goes by their order.
            result = list(result.values())
        if "" in parts:
            return shifted(result, -1)
        if parts and (isinstance(result, list) or np.ndim(result)):
            return [shifted(part, -1) if str(i) in parts else part for i, part in enumerate(result)]
        return result

    def _paths(self, result: Any, chains: Chains) -> Any:
        """What `run_chains` gives, from a worker that does not know the kind of the states."""
        if not isinstance(result, dict):
            return result
        result = {key: self._from_one(value) for key, value in result.items()}
        first, paths = chains["starts"][chains["state"]], result.get("paths")
        if not isinstance(paths, np.ndarray) or paths.size != first.size * chains["steps"]:
            return result
        paths = paths.reshape(len(first), chains["steps"], *first.shape[1:])
        with np.errstate(all="ignore"):
            states = paths.astype(float if first.dtype.kind == "f" else first.dtype)
        if len(misfits := np.argwhere(states != paths)):
            return {"misfit": paths[tuple(misfits[0][: 1 if chains["whole"] else 2])]}
        return {"paths": states}

    def _stopped(self, raised: Raised) -> Stopped:
        if raised.kind == "unanswered":
            return super()._stopped(replace(raised, text="is not implemented yet"))
        if raised.kind in ("error", "undefined"):
            text = f"raised {self._explained(raised.text)}"
            raised = replace(raised, text=text, exception="error")
        stopped = super()._stopped(raised)
        if raised.kind == "error" and _NAN.search(raised.text):
            return MetNaN(str(stopped), stopped.location, stopped.exception)
        return stopped

    def _explained(self, error: str) -> str:
        for denial, rule in (_DENIED_OUTSIDE, NOTHING_OUTSIDE), (_DENIED_FILE, OWN_FILES_ONLY):
            if self._confined and denial.search(error):
                return f"{error.removesuffix('.')}. {rule}"
        return error


def _with_row(result: Any, size: Any) -> Any:
    """A single draw as a batch of one, since R drops the only row of a matrix."""
    is_single = np.ndim(size) == 0 and size == 1
    if is_single and isinstance(result, np.ndarray | np.generic) and result.shape[:1] != (1,):
        return np.asarray(result)[None]
    return result


def _in_r(job: Load) -> LoadR:
    seed, loading_seed = np.random.default_rng(job.seed).integers(2**31 - 1, size=2).tolist()
    return LoadR(
        **asdict(job) | {"seed": seed},
        loading_seed=loading_seed,
        refused={} if job.may_use is None else families.refused_in_r(job.may_use),
        weights_refused=job.may_use is not None
        and "choice" not in map(families.family_of, job.may_use),
    )
