package analyze

import (
	"cmp"
	"strings"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/plan"
)

// path analyzes a path in FROM.
func (a *analyzer) path(source *parse.Table, s site) (*relation, error) {
	if a.Paths == nil {
		return nil, errorAt(source, "A path cannot stand for a table here")
	}
	t, err := a.Paths.Open(a.ctx, source.Path)
	if err != nil {
		return nil, err
	}
	r := a.scan(t.Table, t.Storage, source, cmp.Or(source.Alias, pathAlias(source.Path)))
	if scan, ok := r.node.Op.(*plan.Scan); ok && !t.Partitioned() {
		scan.Spec.Parts = algebra.Map(t.Parts, func(p catalog.Partition) inputformat.Part {
			return inputformat.Part{Location: p.Location, Storage: p.Storage}
		})
	}
	if source.Sample != nil && source.Sample.Kind == parse.SampleBucket {
		return a.sampleBucket(r, t.Table, source.Sample, s)
	}
	return r, nil
}

// pathAlias returns the last name in a path that is no pattern, without its extensions.
func pathAlias(path *parse.Path) string {
	if path.IsInput() {
		return "stdin"
	}
	alias := "path"
	for element := range strings.SplitSeq(path.Text, "/") {
		if stem, _, _ := strings.Cut(element, "."); stem != "" && !strings.ContainsAny(stem, "*?[{=:") {
			alias = stem
		}
	}
	return strings.ToLower(alias)
}
