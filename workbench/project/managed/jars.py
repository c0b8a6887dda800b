"""The jars that a Java project depends on, as far as this machine has them."""

import re
from pathlib import Path

from workbench.home import user_home
from workbench.project.clues import Clues

SYSTEM_JARS = Path("/usr/share/java")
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
    """The declared version in Maven's repository, or else the system's, or else the newest in the repository."""
    folder = Path(user_home() or "/", ".m2/repository", *group.split("."), name)
    cached = [jar for jar in folder.glob("*/*.jar") if jar.name == f"{name}-{jar.parent.name}.jar"]
    cached.sort(key=lambda jar: list(map(int, re.findall(r"\d+", jar.parent.name))), reverse=True)
    exact = [jar for jar in cached if jar.parent.name == version]
    return next((str(jar) for jar in (*exact, SYSTEM_JARS / f"{name}.jar", *cached) if jar.is_file()), "")
