# Sourced by the CI scripts: installs the linters in the user's cache directory, and puts them on the PATH.

export CGO_ENABLED=0
tools=${XDG_CACHE_HOME:-$HOME/.cache}/hq/tools
python_files=(conformance/run conformance/hive/hive)
mapfile -t -O "${#python_files[@]}" python_files < <(git ls-files '*.py')

step() { printf '\n== %s (%d s)\n' "$1" "$SECONDS"; }

linter=2.15.0
if [[ ! -x $tools/lint-$linter/golangci-lint ]]; then
	GOBIN=$tools/lint-$linter go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$linter"
fi
if [[ ! -x $tools/python/bin/mypy ]]; then
	python3 -m venv "$tools/python"
	"$tools/python/bin/pip" install --quiet --disable-pip-version-check mypy==2.5.0 ruff==0.17.8
fi
PATH=$tools/lint-$linter:$PATH:$tools/python/bin
