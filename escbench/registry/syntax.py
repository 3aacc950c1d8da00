"""What a source file says once comments, docstrings, citations and layout are taken away.

The form that is digested is the same on every version of Python, which `ast.dump` is not.
"""

import ast
import functools
from dataclasses import dataclass, field

from escbench.digest import digest
from escbench.registry.components import DESCRIPTIVE, GIVEN

_LAYOUT = ("ctx", "kind", "type_comment", "type_ignores")


@dataclass
class Extract:
    """Part of a file, and the names that it mentions."""

    forms: list[object] = field(default_factory=list)
    names: set[str] = field(default_factory=set)

    @functools.cached_property
    def digest(self) -> str:
        return digest(self.forms)


@dataclass
class Syntax:
    code: Extract = field(default_factory=Extract)
    # A constant of text, such as a citation, counts only if code somewhere mentions it.
    texts: dict[str, Extract] = field(default_factory=dict)
    imports: list[tuple[int, str]] = field(default_factory=list)  # level and dotted name


@functools.cache
def read_syntax(source: bytes) -> Syntax:
    syntax = Syntax()
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):  # importing the file will report it
        return syntax
    for statement in statements:
        name = _text_constant(statement)
        extract = syntax.texts.setdefault(name, Extract()) if name else syntax.code
        if not _says_nothing(statement):
            extract.forms.append(_Reader(extract.names, syntax.imports).form(statement))
    return syntax


class _Reader:
    def __init__(self, names: set[str], imports: list[tuple[int, str]]) -> None:
        self._names, self._imports = names, imports

    def form(self, node: object) -> object:
        """The node as nested lists, without empty fields, since later Pythons add some."""
        if isinstance(node, list):
            return [self.form(each) for each in node if not _says_nothing(each)]
        if not isinstance(node, ast.AST):
            return node
        self._visit(node)
        if isinstance(node, ast.Constant):
            return ascii(node.value)
        if isinstance(node, ast.JoinedStr):
            return ["f", *map(self.form, _pieces(node))]
        forms = ((key, self.form(getattr(node, key))) for key in node._fields if key not in _LAYOUT)
        return [type(node).__name__, {key: form for key, form in forms if form not in (None, [])}]

    def _visit(self, node: ast.AST) -> None:
        """Note what the node mentions and imports, and take descriptions out of it."""
        match node:
            case ast.Name(id=name, ctx=ast.Load()) | ast.Attribute(attr=name):
                self._names.add(name)
            case ast.Constant(value=str(name)) if name.isidentifier():  # perhaps for getattr
                self._names.add(name)
            case ast.Import(names=aliases):
                self._imports += [(0, alias.name) for alias in aliases]
            case ast.ImportFrom(module=module, names=aliases, level=level):
                self._imports += [(level, f"{module or ''}.{alias.name}") for alias in aliases]
                self._imports += [] if module else [(level, "__init__")]
                self._names.update(alias.name for alias in aliases if alias.asname)
            case ast.Call(func=ast.Name(id=kind) | ast.Attribute(attr=kind)) if kind in GIVEN:
                _drop_descriptions(node)
            case ast.FunctionDef(decorator_list=decorators):
                for decorator in decorators:
                    _drop_descriptions(decorator)


def _drop_descriptions(call: ast.AST) -> None:
    if isinstance(call, ast.Call):
        call.keywords = [
            each for each in call.keywords if not (each.arg in DESCRIPTIVE and _is_text(each.value))
        ]


def _says_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _text_constant(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            if value and _is_text(value) and not isinstance(value, ast.Name | ast.Attribute):
                return name
    return None


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _is_text(left) and _is_text(right)
        case ast.Constant(str()) | ast.JoinedStr() | ast.Name() | ast.Attribute():
            return True
    return False


def _pieces(string: ast.JoinedStr) -> list[object]:
    """An f-string's pieces with neighbouring literals joined, as Pythons divide them unalike."""
    pieces: list[object] = []
    for piece in string.values:
        if not isinstance(piece, ast.Constant):
            pieces.append(piece)
        elif pieces and isinstance(pieces[-1], str):
            pieces[-1] += str(piece.value)
        elif piece.value:
            pieces.append(piece.value)
    return pieces
