package main

import (
	"fmt"
	"slices"
	"strings"
)

// The engines, as indexes.
const (
	hq = iota
	duck
	engineCount
)

// An engineKind is what the runner knows of an engine.
type engineKind struct {
	name    string
	dialect int // the engine whose spelling of a query it gets, unless it has its own
}

var engineKinds = [engineCount]engineKind{
	hq:   {name: "hq"},
	duck: {name: "DuckDB", dialect: hq},
}

func enginesNamed(names []string) ([]int, error) {
	engines := make([]int, len(names))
	for i, name := range names {
		engines[i] = slices.IndexFunc(engineKinds[:], func(k engineKind) bool { return strings.EqualFold(k.name, name) })
		if engines[i] < 0 {
			return nil, fmt.Errorf("there is no engine %q", name)
		}
	}
	return engines, nil
}
