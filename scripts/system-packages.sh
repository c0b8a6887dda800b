#!/bin/sh
# Install the named Debian packages that are missing. Without the right to, print the line that does it.
set -eu

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Your system's own packages are needed for: $*" >&2
    exit 0
fi

missing=
for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done
"${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing="$missing python3 python3-venv ca-certificates"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    as_root=env
elif sudo -n true 2>/dev/null; then
    as_root="sudo -n env"
else
    echo "Some system packages are missing. Run this, then try again:" >&2
    echo "  sudo apt-get update && sudo apt-get install$missing" >&2
    exit 1
fi
echo "Installing:$missing"
$as_root apt-get -qq update
$as_root DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing >/dev/null
