#!/bin/sh
# Makes ./configure. A release tarball already has it.
set -eu
exec autoreconf --install "$(dirname "$0")"
