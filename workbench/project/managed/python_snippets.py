"""The Python in an issue, as a script: a block of code, or a session at the interpreter's prompt."""

import ast
import doctest
import re
import textwrap
import warnings

from workbench.project.issue import blocks

_TRACEBACK = re.compile(r"(?m)^(?:Traceback \(most|-{20,}$)")
_SESSION = re.compile(r"(?m)(?:^[ \t]*>>> .*\n?(?:(?!```)[ \t]*\S.*\n?)*\n*)+")
_IPYTHON_PROMPTS = {r"(?m)^In \[\d+\]: ": ">>> ", r"(?m)^ +\.\.\.: ?": "... ", r"(?m)^Out\[\d+\]: ": ""}


def snippet_in(text: str, modules: set[str]) -> str:
    """The first that uses one of the project's modules; empty if there is none."""
    for prompt, plain in _IPYTHON_PROMPTS.items():
        text = re.sub(prompt, plain, text)
    sessions = "".join(map(textwrap.dedent, _SESSION.findall(text)))
    sources = [_TRACEBACK.split(block)[0] for block in blocks(text)]
    for source in (_from_session(sessions), *sources):
        tree = _parsed(source)
        if tree and (script := _with_imports(source, tree, modules)):
            return script
    return ""


def _parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _with_imports(source: str, tree: ast.Module, modules: set[str]) -> str:
    """Reporters often leave out the import of the package itself."""
    imported = set(re.findall(r"\b(?:from|import) +(\w+)", source))
    owners = (node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    used = {owner.id for owner in owners if isinstance(owner, ast.Name)}
    assigned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    lacking = sorted(modules & used - imported - assigned)
    does_something = not all(isinstance(node, ast.Import | ast.ImportFrom) for node in tree.body)
    if not (does_something and (lacking or modules & imported)):
        return ""
    return "".join(f"import {module}\n" for module in lacking) + source.strip("\n") + "\n"


def _from_session(session: str) -> str:
    """Up to the first exception. The results before the last become assertions; the last is the complaint."""
    try:
        examples = doctest.DocTestParser().get_examples(session)
    except ValueError:  # its indentation is damaged
        return ""
    raising = [number for number, one in enumerate(examples) if "Traceback (most" in one.want]
    if raising:
        del examples[raising[0] + 1 :]
    if not examples:
        return ""
    return "".join([*map(_asserted, examples[:-1]), _shown(examples[-1])])


def _asserted(example: doctest.Example) -> str:
    if not (_is_value(example.source) and _is_literal(example.want)):
        return example.source
    value = ast.parse(example.source, mode="eval").body
    shown = ast.parse(example.want.strip(), mode="eval").body
    return ast.unparse(ast.Assert(ast.Compare(value, [ast.Eq()], [shown]))) + "\n"


def _shown(example: doctest.Example) -> str:
    if not _is_value(example.source):
        return example.source
    return f"print(repr({ast.unparse(ast.parse(example.source))}))\n"


def _is_value(source: str) -> bool:
    """Whether it is one expression, whose value the prompt would show."""
    tree = _parsed(source)
    return bool(tree and [type(node) for node in tree.body] == [ast.Expr]) and not source.startswith("print(")


def _is_literal(shown: str) -> bool:
    if "..." in shown or not _parsed(shown.strip()):  # the reporter has cut it short
        return False
    try:
        ast.literal_eval(shown.strip())
    except (SyntaxError, ValueError, TypeError):
        return False
    return True
