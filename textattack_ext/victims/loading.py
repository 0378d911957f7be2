"""A model named on the command line, as a function from texts to its own answers."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from textattack_ext.data import Text
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier

Model = str | Path | Callable[..., Any]
_PICKLES = (".joblib", ".pkl", ".pickle")


class ScikitModel:
    def __init__(self, model: Any) -> None:
        self.model = model

    def __call__(self, texts: Sequence[Text]) -> Any:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(texts)
        if hasattr(self.model, "decision_function"):
            margins = np.asarray(self.model.decision_function(texts))
            return expit(margins)[:, None] if margins.ndim == 1 else softmax(margins, axis=1)
        return self.model.predict(texts)


def local_path(model: Model) -> Path | None:
    """The file or folder that holds the model, if it is not on the hub or in memory."""
    if not isinstance(model, str | Path):
        return None
    file, _, _ = str(model).rpartition(":")
    path = Path(file if file.endswith(".py") else model).expanduser()
    return path if path.exists() else None


def same_model(first: str, second: str | None) -> bool:
    """Two spellings of one path, or a hub id with and without its owner."""
    if not second:
        return False
    paths = local_path(first), local_path(second)
    if paths[0] and paths[1]:
        names = {
            name.rpartition(".py:")[2] if ".py:" in name else "model" for name in (first, second)
        }
        return paths[0].samefile(paths[1]) and len(names) == 1
    return not any(paths) and (
        second in (first, first.rpartition("/")[2]) or first == second.rpartition("/")[2]
    )


def names_python_file(name: str) -> bool:
    return name.endswith(".py") or name.rpartition(":")[0].endswith(".py")


def is_code_or_pickle(name: str) -> bool:
    return names_python_file(name) or name.endswith(_PICKLES) or Path(name).expanduser().is_file()


def load_callable(model: Model, option: str) -> Callable[..., Any]:
    """A hub id, a model folder, a saved scikit-learn pipeline, `file.py:name`, or an object."""
    found: Any = model
    if isinstance(model, str | Path):
        name = str(model)
        if not is_code_or_pickle(name):
            return Classifier.load(name, option)
        is_code = names_python_file(name)
        found = load_from_python_file(name, "model", option) if is_code else _unpickle(name, option)
    if hasattr(found, "predict") and hasattr(found, "classes_"):
        return ScikitModel(found)
    if not callable(found):
        raise InputError(
            f"{option} {model} is a {type(found).__name__}, not a fitted classifier or a function."
        )
    return found


def load_from_python_file(reference: str, default_name: str, option: str) -> Any:
    """Run the user's `file.py` and return what `file.py:name` names."""
    file, _, name = (
        f"{reference}:{default_name}" if reference.endswith(".py") else reference
    ).rpartition(":")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{option}: {file} is not a file.")
    spec = importlib.util.spec_from_file_location(f"_user_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # The file may import its neighbours, as it could if it were run as a script.
    sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{option}: {file} raised {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        raise InputError(f"{option}: {file} defines no {name!r}. Name it as {file}:NAME.")
    return getattr(module, name)


def _unpickle(name: str, option: str) -> Any:
    import joblib

    try:
        return joblib.load(Path(name).expanduser())
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"{option}: cannot load {name} as a scikit-learn pipeline: {error!r}"
        ) from error
