"""What package.json says of how a package is built, loaded and started."""

import posixpath
import re

import msgspec

from workbench.project.clues import Clues


class Package(msgspec.Struct, rename="camel"):
    name: str = ""
    type: str = ""
    main: str = "index.js"
    exports: object = None
    bin: str | dict[str, str] = {}
    scripts: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}

    @property
    def commands(self) -> dict[str, str]:
        """The script of each command that it installs."""
        scripts = {posixpath.basename(self.name): self.bin} if isinstance(self.bin, str) else self.bin
        return {name: posixpath.normpath(file) for name, file in scripts.items()}

    @property
    def commonjs_suffix(self) -> str:
        return ".cjs" if self.type == "module" else ".js"

    def build(self, clues: Clues) -> str:
        """Only a package whose main file is not among the project's own needs one."""
        if self._resolved(clues, self.main):
            return ""
        if "build" in self.scripts:
            return "npm run build"
        return "npx --no-install tsc" if clues.has("tsconfig.json") else ""

    def in_tree(self, clues: Clues, source: str) -> str:
        """A script that loads the tree's files where it named the package, which is not installed in itself."""
        if not self.name:
            return source
        loading = re.compile(rf"""((?:require\(|import\(?|from)\s*['"]){re.escape(self.name)}(?:/([^'"]*))?(?=['"])""")
        return loading.sub(lambda found: found[1] + self._path(clues, found[2] or ""), source)

    def _path(self, clues: Clues, inner: str) -> str:
        if self.exports:  # Node then lets a package load itself by name
            return posixpath.join(self.name, inner).rstrip("/")
        wanted = posixpath.normpath(inner or self.main)
        return f"./{self._resolved(clues, wanted) or wanted}"

    def _resolved(self, clues: Clues, path: str) -> str:
        files = (posixpath.normpath(path + end) for end in ("", ".js", "/index.js"))
        return next(filter(clues.has, files), "")


def package_of(clues: Clues) -> Package:
    try:
        return msgspec.json.decode(clues.read("package.json"), type=Package)
    except msgspec.DecodeError:  # there is none, or Node will say what is wrong with it
        return Package()
