"""Reading the meanings that the code keeps beside its names. A missing one is an error."""

import ast
import inspect
import textwrap
from itertools import pairwise


class MissingMeaningError(Exception):
    def __init__(self, name):
        super().__init__(f"{name} has no meaning for the reference pages. Write one beside it.")


def meanings_of(wanted, meanings):
    """The meaning of each wanted name, in their order."""
    for name in wanted:
        if not meanings.get(name):
            raise MissingMeaningError(name)
    return {name: meanings[name] for name in wanted}


def attribute_docstrings(owner):
    """The docstring under each assignment of a module or a class. Python keeps none of them."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(owner)))
    body = tree.body if inspect.ismodule(owner) else tree.body[0].body
    found = {}
    for pair in pairwise(body):
        match pair:
            case (
                ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = inspect.cleandoc(text)
    return found


def member_meanings(enum):
    """The meaning of each member, by its value."""
    texts = meanings_of(enum.__members__, attribute_docstrings(enum))
    return {enum[name].value: text for name, text in texts.items()}


def constant_meanings(module, constants):
    """Each of these objects, with the docstring under the module's name for it."""
    variables = {id(value): name for name, value in vars(module).items()}
    wanted = [variables.get(id(one), repr(one)) for one in constants]
    return zip(constants, meanings_of(wanted, attribute_docstrings(module)).values(), strict=True)
