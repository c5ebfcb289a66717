"""Commands hold no rule, and what lies below them names no command or flag."""

import ast
import re
from pathlib import Path

import tools

TOOLS = Path(tools.__file__).parent
# The field report is a page of advice for the command line, and provisioning runs other programs.
EXEMPT = "cli", "research", "reports/field", "fleet/provision"


def texts_of(path):
    """The strings of a module, without its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docs = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docs)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_message_below_the_commands_names_a_command_or_a_flag():
    named = [
        (path.name, text)
        for path in TOOLS.rglob("*.py")
        if not path.relative_to(TOOLS).as_posix().startswith(EXEMPT)
        for text in texts_of(path)
        if re.search(r"`palmgate | --[a-z]{2}|^--[a-z]+ ", text)
    ]
    assert named == []


def test_no_command_opens_a_transaction_or_writes_the_audit_trail():
    calls = re.compile(r"\.(writing|try_writing|reading|execute)\(|audit\.record")
    sources = (TOOLS / "cli").rglob("*.py")
    assert [path.name for path in sources if calls.search(path.read_text("utf-8"))] == []
