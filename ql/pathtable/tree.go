package pathtable

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/vector/types"
)

// A tree is the files that a path names.
type tree struct {
	root    string
	matches map[string]bool // of the glob, or else the root
	files   []inputformat.File
}

func build(ctx context.Context, env inputformat.Env, location string, options map[string]string) (*Table, error) {
	found, err := list(ctx, env, location)
	if err != nil {
		return nil, err
	}
	t := &Table{
		Table:   &catalog.Table{Database: Database, Type: catalog.External, Location: found.root, Properties: map[string]string{}},
		Matched: found.root != location,
	}
	if err := found.partition(t); err != nil {
		return nil, err
	}
	if t.Storage, err = inferStorage(ctx, env, found.files, options); err != nil {
		return nil, err
	}
	var shadowed []string
	t.Storage.Columns = slices.DeleteFunc(t.Storage.Columns, func(column formats.Column) bool {
		isKey := catalog.IndexOf(t.PartitionKeys, column.Name) >= 0
		if isKey {
			shadowed = append(shadowed, column.Name)
		}
		return isKey
	})
	if len(shadowed) > 0 {
		t.Storage.Properties[formats.ShadowedProperty] = strings.Join(shadowed, ",")
	}
	if len(t.Storage.Columns) == 0 {
		return nil, fault.Errorf(fault.Data, "%s has no columns: it holds no data", location)
	}
	for i := range t.Parts {
		t.Parts[i].Storage = t.Storage
	}
	return t, nil
}

func list(ctx context.Context, env inputformat.Env, location string) (*tree, error) {
	t, matches := &tree{root: location, matches: map[string]bool{}}, []string{location}
	_, err := env.FS.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		if matches, err = vfs.Glob(ctx, env.FS, location); err == nil && len(matches) == 0 {
			return nil, fault.Errorf(fault.Semantic, "no file or directory matches %s", location)
		}
		for err == nil && slices.ContainsFunc(matches, func(match string) bool { return !vfs.Contains(t.root, match) }) {
			t.root = vfs.Dir(t.root)
		}
		matches = slices.DeleteFunc(matches, func(match string) bool {
			return slices.ContainsFunc(t.elements(match), vfs.Hidden)
		})
	}
	if err == nil {
		t.files, err = inputformat.ListFiles(ctx, env, matches)
	}
	if err != nil {
		return nil, err
	}
	if t.files = slices.CompactFunc(t.files, func(a, b inputformat.File) bool { return a.Location == b.Location }); len(t.files) == 0 {
		return nil, fault.Errorf(fault.Data, "%s holds no data: it has only empty or hidden files, so its columns are unknown", location)
	}
	for _, match := range matches {
		t.matches[match] = true
	}
	return t, nil
}

// elements returns the names that lead from the root to a location.
func (t *tree) elements(location string) []string {
	if rel, _ := vfs.Rel(t.root, location); rel != "" {
		return strings.Split(rel, "/")
	}
	return nil
}

// A place is where a file lies.
type place struct {
	// unit is the shallowest directory, or else the file, that is matched whole and has all of values.
	unit   string
	values map[string]string
}

// partition sets the keys and the parts of a table.
func (t *tree) partition(table *Table) error {
	var keys []string
	places, divided := make([]place, len(t.files)), map[string]bool{} // directories that have a unit below them
	for i, file := range t.files {
		if i > 0 && vfs.Dir(file.Location) == vfs.Dir(t.files[i-1].Location) && places[i-1].unit != t.files[i-1].Location {
			places[i] = places[i-1]
			continue
		}
		var err error
		if places[i], err = t.place(file.Location, &keys); err != nil {
			return err
		}
		for dir := places[i].unit; dir != t.root && !divided[vfs.Dir(dir)]; dir = vfs.Dir(dir) {
			divided[vfs.Dir(dir)] = true
		}
	}
	columns, seen := make([][]string, len(keys)), map[string]bool{}
	for i, p := range places {
		if divided[p.unit] {
			p.unit = t.files[i].Location
		}
		if seen[p.unit] {
			continue
		}
		values := make([]string, len(keys))
		for k, key := range keys {
			values[k] = cmp.Or(p.values[key], ppr.DefaultPartition)
			columns[k] = append(columns[k], values[k])
		}
		table.Parts, seen[p.unit] = append(table.Parts, catalog.Partition{Name: ppr.MakeName(keys, values), Location: p.unit}), true
	}
	for k, key := range keys {
		table.PartitionKeys = append(table.PartitionKeys, formats.Column{Name: key, Type: keyType(columns[k])})
	}
	return nil
}

// place adds the keys of a file's directories to those known.
func (t *tree) place(file string, keys *[]string) (place, error) {
	p, at, matched := place{unit: t.root, values: map[string]string{}}, t.root, t.matches[t.root]
	for _, element := range t.elements(file) {
		if at = vfs.Join(at, element); !matched {
			p.unit, matched = at, t.matches[at]
		}
		if err := refuseVersions(at, element, at == file); err != nil {
			return p, err
		}
		key, value, ok := ppr.ParseElement(element)
		if !ok || at == file {
			continue
		}
		if _, repeated := p.values[key]; repeated {
			return p, fault.Errorf(fault.Semantic, "%s has the key %s twice", at, key)
		}
		if p.unit, p.values[key] = at, value; !slices.Contains(*keys, key) {
			*keys = append(*keys, key)
		}
	}
	return p, nil
}

// refuseVersions refuses the marks of a table that keeps old rows beside the live ones.
func refuseVersions(location, name string, isFile bool) error {
	kind, number, _ := strings.Cut(strings.TrimPrefix(name, "delete_"), "_")
	const writeDigits = "0000000"
	switch {
	case isFile && strings.HasSuffix(name, ".metadata.json"):
		return fault.Errorf(fault.Semantic, "%s belongs to an Iceberg table, which is not supported", location)
	case !isFile && (kind == "base" || kind == "delta") && len(number) >= len(writeDigits) && strings.Trim(number[:len(writeDigits)], "0123456789") == "":
		return fault.Errorf(fault.Semantic, "%s belongs to a transactional (ACID) table, which can be read only by its name, through a Metastore", location)
	}
	return nil
}

// keyType returns the type that prints all the values of a key as their directories have them.
func keyType(values []string) *types.Type {
	values = slices.DeleteFunc(values, func(value string) bool { return value == ppr.DefaultPartition })
	for _, t := range []*types.Type{types.BigInt, types.Date} {
		changes := func(text string) bool {
			value, ok := types.ParseValue(t, text)
			return !ok || string(types.AppendValue(nil, t, value)) != text
		}
		if len(values) > 0 && !slices.ContainsFunc(values, changes) {
			return t
		}
	}
	return types.String
}
