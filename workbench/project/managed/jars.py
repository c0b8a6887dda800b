"""The jars that a Java project depends on, as far as this machine has them."""

import re
from pathlib import Path

from workbench.home import user_home
from workbench.project.clues import Clues

SYSTEM_JARS = Path("/usr/share/java")
SYSTEM_REPOSITORY = Path("/usr/share/maven-repo")  # where Debian lists those by group and name
_MAVEN = re.compile(
    r"<dependency>\s*<groupId>(\w[\w.-]*)</groupId>\s*<artifactId>(\w[\w.-]*)</artifactId>\s*(?:<version>([^<]*))?"
)
_GRADLE = re.compile(r"""['"](\w[\w.-]*):(\w[\w.-]*):([^'"]*)['"]""")


def jars_of(clues: Clues) -> list[str]:
    """The tree's own, then the declared ones. A module of the project is compiled from its source instead."""
    poms = "\n".join(map(clues.read, clues.named("pom.xml")))
    scripts = "\n".join(map(clues.read, clues.ending("build.gradle", "build.gradle.kts")))
    own = set(re.findall(r"</parent>\s*(?:<groupId>.*\s*)?<artifactId>([^<]*)", poms))
    declared = [*_MAVEN.findall(poms), *_GRADLE.findall(scripts)]
    found = [_installed(group, name, version) for group, name, version in declared if name not in own]
    kept = [file for file in clues.ending(".jar") if "wrapper" not in file and "test" not in file]
    return list(dict.fromkeys([*kept, *filter(None, found)]))


def _installed(group: str, name: str, version: str) -> str:
    """The declared version in the user's repository, or else the system's, or else the user's newest."""
    folder = Path(*group.split("."), name)
    cached = _versions(Path(user_home() or "/", ".m2/repository", folder))
    exact = [jar for jar in cached if jar.parent.name == version]
    system = [jar.resolve() for jar in _versions(SYSTEM_REPOSITORY / folder)]
    return next((str(jar) for jar in (*exact, *system, SYSTEM_JARS / f"{name}.jar", *cached) if jar.is_file()), "")


def _versions(folder: Path) -> list[Path]:
    """The newest first, without the jars of sources and of tests."""
    jars = [jar for jar in folder.glob("*/*.jar") if jar.stem == f"{folder.name}-{jar.parent.name}"]
    return sorted(jars, key=lambda jar: list(map(int, re.findall(r"\d+", jar.parent.name))), reverse=True)
