package ddl

import (
	"cmp"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
	"hq/vector"
	"hq/vector/types"
)

// A nameFilter reports whether a partition, given by name, is one that a clause picks.
type nameFilter func(name string) bool

// filterOf returns the filter of a PARTITION clause, which may leave keys out and use comparisons.
// Values are compared in their key's type, so that hour=6 picks the directory hour=06.
func filterOf(t *catalog.Table, spec parse.PartitionSpec) (nameFilter, error) {
	var tests []func(values []string) bool
	for _, entry := range spec {
		key, err := t.KeyIndex(entry)
		if err != nil {
			return nil, err
		}
		if entry.Value == nil {
			continue
		}
		test, err := valueTest(t.PartitionKeys[key], entry)
		if err != nil {
			return nil, err
		}
		tests = append(tests, func(values []string) bool { return test(values[key]) })
	}
	var values []string
	return func(name string) bool {
		values = ppr.AppendValues(values[:0], name)
		return !slices.ContainsFunc(tests, func(test func([]string) bool) bool { return !test(values) })
	}, nil
}

func valueTest(key formats.Column, entry parse.PartitionValue) (func(value string) bool, error) {
	if entry.Op == "like" {
		return likePattern(entry.Value.Text, false).MatchString, nil
	}
	constant, err := catalog.KeyValue(key, entry)
	if err != nil {
		return nil, err
	}
	if constant == ppr.DefaultPartition {
		if entry.Op != "=" && entry.Op != "<>" {
			return nil, refuse(entry, "only = and <> can compare with %s", ppr.DefaultPartition)
		}
		return func(value string) bool { return (value == constant) == (entry.Op == "=") }, nil
	}
	parsed, _ := types.ParseValue(key.Type, constant)
	pair := vector.Of(key.Type, parsed)
	return func(text string) bool {
		value, ok := types.ParseValue(key.Type, text)
		if !ok || text == ppr.DefaultPartition {
			return false
		}
		order := vector.Compare(vector.Of(key.Type, value), 0, pair, 0)
		return strings.Contains(entry.Op, [...]string{"<", "=", ">"}[order+1])
	}, nil
}

func (r *runner) matchingNames(t *catalog.Table, spec parse.PartitionSpec) ([]string, error) {
	picks, err := filterOf(t, spec)
	if err != nil {
		return nil, err
	}
	names, err := r.Catalog.PartitionNames(r.ctx, t)
	return slices.DeleteFunc(names, func(name string) bool { return !picks(name) }), err
}

// matching returns the partitions that a clause picks: with none, all.
func (r *runner) matching(t *catalog.Table, spec parse.PartitionSpec) ([]catalog.Partition, error) {
	names, err := r.matchingNames(t, spec)
	if err != nil {
		return nil, err
	}
	return r.Catalog.Partitions(r.ctx, t, names)
}

// partition returns the one partition that a clause names in full.
func (r *runner) partition(t *catalog.Table, spec parse.PartitionSpec) (catalog.Partition, error) {
	name, err := t.SpecName(spec)
	if err != nil {
		return catalog.Partition{}, err
	}
	parts, err := r.matching(t, spec)
	if err != nil || len(parts) == 0 {
		return catalog.Partition{}, cmp.Or(err, partitionNotFound(t, spec))
	}
	return parts[max(0, slices.IndexFunc(parts, func(p catalog.Partition) bool { return p.Name == name }))], nil
}

func partitionNotFound(t *catalog.Table, spec parse.PartitionSpec) error {
	var parts []string
	for _, entry := range spec {
		if entry.Value != nil {
			parts = append(parts, entry.Column+entry.Op+entry.Value.Text)
		}
	}
	return refuse(spec[0], "Partition not found (%s) in %s", strings.Join(parts, ", "), t.FullName())
}

// canonicalNames returns the set of the canonical names of a table's partitions.
func (r *runner) canonicalNames(t *catalog.Table) (map[string]bool, error) {
	names, err := r.Catalog.PartitionNames(r.ctx, t)
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[t.CanonicalName(name)] = true
	}
	return set, err
}

func partitionExists(t *catalog.Table, name string) error {
	return fault.Errorf(fault.Semantic, "Partition already exists: %s in %s", name, t.FullName())
}

func (r *runner) addPartitions(tx *write.Txn, action *parse.AddPartitions) error {
	t := tx.Table
	taken, err := r.canonicalNames(t)
	if err != nil {
		return err
	}
	var change catalog.Change
	for _, added := range action.Partitions {
		name, err := t.SpecName(added.Spec)
		switch {
		case err != nil:
			return err
		case taken[name] && action.IfNotExists:
			continue
		case taken[name]:
			return partitionExists(t, name)
		}
		p := t.NewPartition(name, r.now())
		if p.Location, err = r.partitionLocation(t, cmp.Or(added.Location, name)); err != nil {
			return err
		}
		if err := tx.MakeDir(r.ctx, p.Location); err != nil {
			return err
		}
		taken[name], change.Put = true, append(change.Put, p)
	}
	return tx.Commit(r.ctx, change)
}

// partitionLocation qualifies a path that, if relative, starts at the table's directory.
func (r *runner) partitionLocation(t *catalog.Table, path string) (string, error) {
	if !strings.HasPrefix(vfs.Path(path), "/") {
		path = vfs.Join(t.Location, path)
	}
	return r.Qualify(path, false)
}

func (r *runner) dropPartitions(tx *write.Txn, action *parse.DropPartitions) error {
	t := tx.Table
	all, err := r.Catalog.PartitionNames(r.ctx, t)
	if err != nil {
		return err
	}
	var names []string
	for _, spec := range action.Partitions {
		if i := slices.IndexFunc(spec, func(entry parse.PartitionValue) bool { return entry.Value == nil }); i >= 0 {
			return refuse(spec[i], "DROP PARTITION needs a value for %s", spec[i].Column)
		}
		picks, err := filterOf(t, spec)
		if err != nil {
			return err
		}
		before := len(names)
		for _, name := range all {
			if picks(name) {
				names = append(names, name)
			}
		}
		if len(names) == before && !action.IfExists && !conf.DropIgnoresMissing.Get(r.Call.Settings) {
			return partitionNotFound(t, spec)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if !t.OwnsData() {
		return tx.Commit(r.ctx, catalog.Change{Drop: names})
	}
	parts, err := r.Catalog.Partitions(r.ctx, t, names)
	if err != nil {
		return err
	}
	tx.Purge = action.Purge
	for _, p := range parts {
		if err := r.keepIfProtected(tx.DiscardPartition(r.ctx, p)); err != nil {
			return err
		}
	}
	if err := tx.Commit(r.ctx, catalog.Change{Drop: names}); err != nil {
		return err
	}
	r.removeEmptyParents(t, parts)
	return nil
}

// removeEmptyParents tidies the levels above partitions that have left, such as "y=2019".
func (r *runner) removeEmptyParents(t *catalog.Table, parts []catalog.Partition) {
	for i, p := range parts {
		dir := vfs.Dir(p.Location)
		if i > 0 && dir == vfs.Dir(parts[i-1].Location) || p.Location != vfs.Join(t.Location, p.Name) {
			continue
		}
		for dir != t.Location && r.Warehouse.FS.Remove(r.ctx, dir) == nil {
			dir = vfs.Dir(dir)
		}
	}
}

func (r *runner) renamePartition(tx *write.Txn, from, to parse.PartitionSpec) error {
	t := tx.Table
	old, err := r.partition(t, from)
	if err != nil {
		return err
	}
	p := old
	if p.Name, err = t.SpecName(to); err != nil {
		return err
	}
	if taken, err := r.canonicalNames(t); err != nil || taken[p.Name] {
		return cmp.Or(err, partitionExists(t, p.Name))
	}
	if followsItsName(t) && vfs.Contains(t.Location, old.Location) {
		p.Location = vfs.Join(t.Location, p.Name)
		if err := tx.Move(r.ctx, old.Location, p.Location); err != nil {
			return err
		}
	}
	if err := tx.Commit(r.ctx, catalog.Change{Drop: []string{old.Name}, Put: []catalog.Partition{p}}); err != nil {
		return err
	}
	r.removeEmptyParents(t, []catalog.Partition{old})
	return nil
}
