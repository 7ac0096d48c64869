#!/bin/bash
# Runs the named benchmarks one after another, recording the workloads first if they are missing.
set -euo pipefail
here=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
status=0

if [ ! -f "${WORKLOADS:?}/dwarf.data" ]; then
	recorder=$here/../../../shared/record-workloads
	if [ ! -x "$recorder" ]; then
		echo "$WORKLOADS has no recordings; docs/performance.md says what it needs" >&2
		exit 1
	fi
	"$recorder" "$WORKLOADS"
fi
for name in "$@"; do
	echo "== $name"
	"$here/$name" || status=1
done
exit "$status"
