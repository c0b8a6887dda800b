import pytest

from workbench.reports.missing import advice


@pytest.mark.parametrize(
    ("file", "output", "name", "command"),
    [
        ("requirements.txt", "ModuleNotFoundError: No module named 'yaml'", "yaml", "install -r requirements.txt"),
        ("uv.lock", "ModuleNotFoundError: No module named 'attr.converters'", "attr", "uv sync"),
        ("package.json", "Error: Cannot find module '@shop/rows/lib'", "@shop/rows", "npm install"),
        ("package.json", "sh: 1: tsc: not found", "tsc", "npm install"),
        ("go.mod", "go: a.test/b@v1.0.0: module lookup disabled by GOPROXY=off", "a.test/b@v1.0.0", "go mod download"),
        ("pom.xml", "the artifact a:b:jar:1 has not been downloaded from it before", "a:b:jar:1", "go-offline"),
        ("pom.xml", "A.java:3: error: package org.shop does not exist", "org.shop", "go-offline"),
        ("configure.ac", "sh: 1: autoreconf: not found", "autoreconf", "apt install autoconf"),
        ("Makefile", "a.c:1:10: fatal error: png.h: No such file or directory", "png.h", "/usr/include/png.h"),
    ],
)
def test_the_dependency_and_its_command_are_named(tmp_path, file, output, name, command):
    (tmp_path / file).touch()
    said = advice(tmp_path, output)
    assert said.startswith(f"{name} is not installed")
    assert command in said


@pytest.mark.parametrize(
    "output",
    [
        "a.c:1:1: error: expected ';'",
        "Error: Cannot find module './rows'",
        "No module named 'rows'",
        "a.c:1:10: fatal error: rows.h: No such file or directory",
    ],
)
def test_a_fault_of_the_tree_itself_gets_no_advice(tmp_path, output):
    (tmp_path / "rows.py").touch()
    (tmp_path / "rows.h.in").touch()
    assert advice(tmp_path, output) == ""
