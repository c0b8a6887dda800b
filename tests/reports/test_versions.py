import pytest

from workbench.reports.versions import other_version

MANIFESTS = {
    "pyproject.toml": '[project]\nname = "rows"\nversion = "2.1.0"\n',
    "package.json": '{"name": "rows", "version": "2.1.0"}',
    "pom.xml": "<parent><artifactId>all</artifactId><version>9.0</version></parent>"
    "<artifactId>rows</artifactId>\n<version>2.1.0</version>",
    "CMakeLists.txt": "project(rows VERSION 2.1.0 LANGUAGES C)",
    "meson.build": "project('rows', 'c', version: '2.1.0')",
    "configure.ac": "AC_INIT([rows], [2.1.0])",
}


@pytest.mark.parametrize("file", MANIFESTS)
def test_only_another_version_of_this_project_is_remarked_on(tmp_path, file):
    (tmp_path / file).write_text(MANIFESTS[file])
    assert other_version(tmp_path, "Seen with Rows v1.9.3") == "The report is about rows 1.9.3, and this tree is 2.1.0."
    assert other_version(tmp_path, "rows==2.1 on Python 3.12") == ""
    assert other_version(tmp_path, "It worked in rows 1.9, and fails in rows@2.1.0") == ""
    assert other_version(tmp_path, "arrows 1.0") == ""
