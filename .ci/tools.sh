# Sourced by the CI scripts: installs the linters, and the peers that read hq's files, in
# the user's cache directory.

export CGO_ENABLED=0 AWS_EC2_METADATA_DISABLED=true
tools=${XDG_CACHE_HOME:-$HOME/.cache}/hq/tools
python_files=(conformance/run conformance/hive/hive)
mapfile -t -O "${#python_files[@]}" python_files < <(git ls-files '*.py')

step() { printf '\n== %s (%d s)\n' "$1" "$SECONDS"; }

linter=2.15.0
if [[ ! -x $tools/lint-$linter/golangci-lint ]]; then
	GOBIN=$tools/lint-$linter go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$linter"
fi
[[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet --disable-pip-version-check mypy==2.5.0 ruff==0.17.8 pyarrow==27.0.0 duckdb==2.0.1
PATH=$tools/lint-$linter:$PATH:$tools/python/bin
export HQ_TEST_PYTHON=$tools/python/bin/python

# with_cluster runs a function while the servers that its other arguments name are up.
with_cluster() {
	local exports
	.ci/cluster down
	exports=$(.ci/cluster up "${@:2}")
	(
		eval "$exports"
		"$1"
	)
	.ci/cluster down
}
