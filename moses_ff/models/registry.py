"""Every method that there is."""

from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of
from moses_ff.models.autoencoder.method import Mean, Median
from moses_ff.models.method import Method
from moses_ff.models.model_file import open_model
from moses_ff.models.syntax.method import Syntax
from moses_ff.models.trained.method import Trained

# The first is the default, of all and among those that share a kind of model.
_REGISTERED: tuple[Method, ...] = (
    Trained(),
    Mean(),
    Median(),
    Syntax(),
)

METHODS = {method.name: method for method in _REGISTERED}
DEFAULT_METHOD = _REGISTERED[0].name


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"no method is called {name!r}; choose {', '.join(METHODS)}")
    return METHODS[name]


def method_of(model: StrPath) -> Method:
    """The default among the methods that can use this file."""
    kind = open_model(model).kind_name
    for method in METHODS.values():
        if method.kind == kind:
            return method
    raise InputError(f"{name_of(model)} is of the kind {kind}, which no method can use")
