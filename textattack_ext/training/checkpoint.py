"""A training run's state in one safetensors file, written atomically."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from textattack_ext.errors import InputError

# `fit` writes format 1, and `train` format 2, whose `state` differs.
FIT_FORMAT, TRAIN_FORMAT = 1, 2
FILE, SCRATCH = "checkpoint.safetensors", ".saving"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    # Identifies the data and settings, so that another run never continues from this one.
    fingerprint: str
    version: int = FIT_FORMAT

    def save(
        self,
        model: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        step: int,
        *,
        state: dict[str, Any] | None = None,
        best: dict[str, torch.Tensor] | None = None,
    ) -> None:
        """`state` is any JSON, and `best` a second set of values for the parameters."""
        tensors = {f"{name}/best": value for name, value in (best or {}).items()}
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                tensors[f"{name}/value"] = parameter.detach()
                tensors |= {f"{name}/{key}": v for key, v in optimizer.state[parameter].items()}
        metadata = {
            "format_version": str(self.version),
            "fingerprint": self.fingerprint,
            "step": str(step),
            "state": json.dumps(state),
        }
        # safetensors writes through a file of a random name, which a kill would leave behind.
        scratch = self.path.with_name(SCRATCH)
        scratch.mkdir(exist_ok=True)
        unfinished = scratch / self.path.name
        save_file({key: v.cpu().contiguous() for key, v in tensors.items()}, unfinished, metadata)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(self.path)
        shutil.rmtree(scratch)

    def delete(self) -> None:
        shutil.rmtree(self.path.with_name(SCRATCH), ignore_errors=True)
        self.path.unlink()

    def restore(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
        """Load the saved state, if there is one, and return the number of steps done."""
        if not self.path.exists():
            return 0
        parameters = dict(model.named_parameters())
        with safe_open(self.path, framework="pt") as saved:
            metadata = _checked_metadata(self.path, saved)
            version = int(metadata["format_version"])
            # An earlier format has another digest, and its migration does the checking.
            if version >= self.version and metadata["fingerprint"] != self.fingerprint:
                raise self.of_another_run()
            shapes = {key: tuple(saved.get_slice(key).get_shape()) for key in saved.keys()}  # noqa: SIM118
            trained = {f"{n}/value": p.shape for n, p in parameters.items() if p.requires_grad}
            if trained != {key: shape for key, shape in shapes.items() if key.endswith("/value")}:
                raise self.of_another_run()
            for key in shapes:
                name, kind = key.rsplit("/", 1)
                parameter, tensor = parameters[name], saved.get_tensor(key)
                if kind == "value":
                    parameter.data.copy_(tensor)
                elif kind != "best":
                    optimizer.state[parameter][kind] = tensor.to(parameter.device, copy=True)
        return int(metadata["step"])

    def of_another_run(self) -> InputError:
        return InputError(
            f"{self.path.parent} holds an unfinished run with other data or settings. "
            "Repeat that command, or choose another --out."
        )

    def best(self) -> dict[str, torch.Tensor]:
        with safe_open(self.path, framework="pt") as saved:
            keys = [key for key in saved.keys() if key.endswith("/best")]  # noqa: SIM118
            return {key.removesuffix("/best"): saved.get_tensor(key).clone() for key in keys}


def read_state(path: Path) -> tuple[int, dict[str, Any]]:
    """A checkpoint's format, and the `state` that was saved with it."""
    with safe_open(path, framework="pt") as saved:
        metadata = _checked_metadata(path, saved)
    if not (state := json.loads(metadata.get("state", "null"))):
        raise InputError(f"{path.parent} holds an unfinished fit. Choose another --out.")
    return int(metadata["format_version"]), state


def _checked_metadata(path: Path, saved: Any) -> dict[str, str]:
    if int(saved.metadata()["format_version"]) > TRAIN_FORMAT:
        raise InputError(f"{path} was saved by a newer textattack-ext. Upgrade.")
    return saved.metadata()
