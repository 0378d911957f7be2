"""The one loader for victims, surrogates, judges and transfer models."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from textattack_ext.data import names_data_file
from textattack_ext.data.labels import are_named, class_key
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError, describe
from textattack_ext.models.chat.settings import names_chat_file
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.prompted import PromptedClassifier
from textattack_ext.models.runtime.loading import load_config
from textattack_ext.victims.chat import ChatClassifier
from textattack_ext.victims.fitted import FittedOnFile
from textattack_ext.victims.model import LoadedModel

Model = str | Path | Callable[..., Any]
_PICKLES = (".joblib", ".pkl", ".pickle")
# By option: the role under which a chat model's requests are counted. Any other is a surrogate's.
_ROLES = {"--victim": "victim", "--transfer-to": "transfer model"}


def load(
    model: Model,
    option: str,
    classes: Sequence[str] = (),
    reading: ReadOptions | None = None,
    prompt: str | None = None,
) -> LoadedModel:
    """A hub id, folder, saved pipeline, `file.py:name`, chat file, labelled file, or an object.

    A labelled file is read by `reading` and fitted to `classes`. A text-to-text model answers
    `prompt` with one of them.
    """
    name = str(model) if isinstance(model, str | Path) else None
    found: Any = model
    if name is None:
        pass
    elif names_python_file(name):
        found = load_from_python_file(name, "model", option)
    elif names_chat_file(name):
        found = ChatClassifier(name, _ROLES.get(option, "surrogate"), classes)
    elif names_data_file(name):
        if not classes:
            raise InputError(f"{option} {name} is a data file, not a model.")
        found = FittedOnFile(name, classes, reading or ReadOptions())
    elif _is_pickle(name):
        found = _unpickle(name, option)
    elif prompt or answers_in_words(name, option):
        if not (prompt or are_named(classes)):
            raise InputError(f"{name} answers by class name, so name the classes with --classes.")
        answers = [class_key(label) for label in classes]
        prompt = prompt or f"{{text}}\nIs this text {' or '.join(answers)}?"
        found = PromptedClassifier.load(name, prompt, answers, option)
    else:
        found = Classifier.load(name, option)
    if not isinstance(inner := getattr(found, "loaded", None), LoadedModel):
        return LoadedModel(found, name)
    # A `components.Victim`, whose options carry over.
    loaded = LoadedModel(inner.source, name)
    loaded.configure(answers=inner.reader.kind, timeout=inner.timeout)
    loaded.own_classes, loaded.may_be_regression = found.classes, inner.may_be_regression
    return loaded


def load_as_victim(model: Model, classes: Sequence[str] = ()) -> LoadedModel:
    """`classes` serve a chat file that lists none. They make no victim of a data file."""
    return load(model, "--victim", classes if names_chat_file(model) else ())


def answers_in_words(name: str, option: str) -> bool:
    """True for a text-to-text model, which needs a prompt to classify."""
    if any(
        test(name) for test in (names_python_file, names_chat_file, names_data_file, _is_pickle)
    ):
        return False
    config = load_config(name, option)
    return config.is_encoder_decoder and "Classif" not in str(config.architectures)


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
    _allow_imports_beside(path)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"{option}: {file} raised {describe(error)}") from error
    if not hasattr(module, name):
        raise InputError(f"{option}: {file} defines no {name!r}. Name it as {file}:NAME.")
    return getattr(module, name)


def _is_pickle(name: str) -> bool:
    return name.endswith(_PICKLES) or Path(name).expanduser().is_file()


def _unpickle(name: str, option: str) -> Any:
    import joblib

    path = Path(name).expanduser().resolve()
    _allow_imports_beside(path)
    try:
        return joblib.load(path)
    except Exception as error:  # unpickling can raise anything
        fix = ""
        if isinstance(error, ImportError) or "__main__" in str(error):
            fix = (
                " A pickle only names its functions. Define them in a module beside the file, "
                "import them from there when you fit the pipeline, and save it again."
            )
        raise InputError(
            f"{option}: cannot load {name} as a scikit-learn pipeline ({describe(error)}).{fix}"
        ) from error


def _allow_imports_beside(path: Path) -> None:
    """A user's file may import its neighbours, as it could if it were run as a script."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
