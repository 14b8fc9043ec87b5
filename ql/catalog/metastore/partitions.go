package metastore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/v2/hive_metastore"
	"golang.org/x/sync/errgroup"

	"hq/formats"
	"hq/internal/fault"
	"hq/ppr"
	"hq/ql/catalog"
)

// PartitionNames implements catalog.Catalog. It lets the Metastore narrow the list by t.Wanted.
func (c *Client) PartitionNames(ctx context.Context, t *catalog.Table) ([]string, error) {
	if !t.Partitioned() {
		return nil, nil
	}
	names, err := ask(ctx, c, func(cn *conn) ([]string, error) { return cn.partitionNames(t) })
	slices.Sort(names)
	return names, err
}

func (cn *conn) partitionNames(t *catalog.Table) (names []string, err error) {
	few, err := cn.fewWanted(t)
	switch wanted := wantedValues(t); {
	case err != nil:
		return nil, err
	case few != nil:
		t.Found, _ = cn.convertPartitions(t, few) // Partitions reports one that cannot be read, if it is still wanted
		names = slices.Collect(maps.Keys(few))
		// Partitions that are laid out as t is are right to read even if another table has just taken its name.
		if len(t.Found) > 0 && !slices.ContainsFunc(t.Found, func(p catalog.Partition) bool { return p.Storage != t.Storage }) {
			return names, nil
		}
	case cmp.Or(wanted...) == "":
		names, err = cn.rpc.GetPartitionNames(cn.ctx, t.Database, t.Name, -1)
	default:
		names, err = cn.rpc.GetPartitionNamesPs(cn.ctx, t.Database, t.Name, wanted, -1)
	}
	if err == nil || isException(err) { // a table that is gone has no partitions, and that must not pass for no rows
		_, gone := cn.current(t)
		err = cmp.Or(gone, err)
	}
	return names, err
}

// wantedValues returns, for each key, the value of t.Wanted that can be sent, or else "".
func wantedValues(t *catalog.Table) []string {
	wanted := make([]string, len(t.PartitionKeys))
	for i, value := range t.Wanted {
		if isPlain(value) {
			wanted[i] = value
		}
	}
	return wanted
}

// fewPartitions bounds what a filter may fetch in vain.
const fewPartitions = 300

// fewWanted returns by name the partitions that have t's wanted values, or nil if they are many or a
// filter cannot ask for them. A Metastore answers a filter from an index, where its calls that take names
// or values can read every partition of the table; but a filter gives whole partitions, never only names.
func (cn *conn) fewWanted(t *catalog.Table) (map[string]*hms.Partition, error) {
	var conditions []string
	for i, value := range wantedValues(t) {
		if key := t.PartitionKeys[i].Name; value != "" && isPlain(strings.ReplaceAll(key, "_", "")) {
			conditions = append(conditions, key+` = "`+value+`"`)
		}
	}
	if len(conditions) == 0 {
		return nil, nil
	}
	found, err := cn.rpc.GetPartitionsByFilter(cn.ctx, t.Database, t.Name, strings.Join(conditions, " and "), fewPartitions)
	if isException(err) || len(found) == fewPartitions { // a key may be a keyword of the filter's language
		return nil, nil
	}
	few := map[string]*hms.Partition{}
	for _, p := range found {
		if err := complete(t, p); err != nil {
			return nil, err
		}
		few[t.PartitionName(p.Values)] = p
	}
	return few, err
}

// isPlain reports whether a value means only itself: a Metastore makes a pattern of it, first in
// Java's syntax and then in its database's.
func isPlain(value string) bool {
	return !strings.ContainsFunc(value, func(c rune) bool {
		return c != '-' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	})
}

// Partitions implements catalog.Catalog, with several batches under way at once.
func (c *Client) Partitions(ctx context.Context, t *catalog.Table, names []string) ([]catalog.Partition, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var known []catalog.Partition
	for _, p := range t.Found {
		if i, wanted := slices.BinarySearch(names, p.Name); wanted {
			known, names = append(known, p), slices.Delete(names, i, i+1)
		}
	}
	batches := slices.Collect(slices.Chunk(names, c.batch))
	found := make([][]catalog.Partition, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConnections)
	for i, batch := range batches {
		group.Go(func() (err error) {
			found[i], err = ask(ctx, c, func(cn *conn) ([]catalog.Partition, error) { return cn.readPartitions(t, batch) })
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	parts := slices.Concat(append(found, known)...)
	slices.SortFunc(parts, func(a, b catalog.Partition) int { return strings.Compare(a.Name, b.Name) })
	shared := layouts{t.Storage}
	for i := range parts {
		parts[i].Storage = shared.intern(parts[i].Storage)
	}
	return parts, nil
}

// layouts holds distinct descriptors: the table's, and then the newest first.
type layouts []*formats.Storage

// maxLayouts keeps the search short if each partition has a descriptor of its own. The table's stays.
const maxLayouts = 64

func (l *layouts) intern(s *formats.Storage) *formats.Storage {
	for _, known := range *l {
		if catalog.SameStorage(known, s) {
			return known
		}
	}
	*l = slices.Insert((*l)[:min(len(*l), maxLayouts)], 1, s)
	return s
}

func (cn *conn) readPartitions(t *catalog.Table, names []string) ([]catalog.Partition, error) {
	stored, err := cn.partitions(t, names)
	if err == nil && len(stored) < len(names) {
		_, err = cn.current(t)
	}
	if err != nil {
		return nil, err
	}
	return cn.convertPartitions(t, stored)
}

func (cn *conn) convertPartitions(t *catalog.Table, stored map[string]*hms.Partition) ([]catalog.Partition, error) {
	parts, shared := make([]catalog.Partition, 0, len(stored)), layouts{t.Storage}
	for name, p := range stored {
		storage, err := readStorage(p.Sd)
		if err != nil && t.Unreadable == "" {
			return nil, fault.Errorf(fault.Semantic, "the partition %s of %s cannot be read: %w", name, t.FullName(), err)
		}
		if isSparkSource(t) {
			storage = t.Storage
		}
		parts = append(parts, catalog.Partition{
			Name: name, Location: cn.location(p.Sd.Location), Storage: shared.intern(storage),
			Created: int64(p.CreateTime), Modified: number(p.Parameters, modifiedKey), Stats: readStats(p.Parameters),
		})
	}
	return parts, nil
}

// partitions returns, by name, those of the named partitions that exist.
func (cn *conn) partitions(t *catalog.Table, names []string) (map[string]*hms.Partition, error) {
	// By values, since a name that another Hive made may be escaped in another way.
	byValues, found := map[string]string{}, map[string]*hms.Partition{}
	for _, name := range names {
		byValues[t.PartitionName(ppr.AppendValues(nil, name))] = name
	}
	for batch := range slices.Chunk(names, cn.batch) {
		stored, err := cn.rpc.GetPartitionsByNames(cn.ctx, t.Database, t.Name, batch)
		if isMissing(err) {
			return nil, catalog.Replaced(t)
		} else if err != nil {
			return nil, err
		}
		for _, p := range stored {
			if err := complete(t, p); err != nil {
				return nil, err
			}
			// A Metastore on MySQL also returns a partition whose name differs in case.
			if name, asked := byValues[t.PartitionName(p.Values)]; asked {
				found[name] = p
			}
		}
	}
	return found, nil
}

// complete fills in what a Metastore may leave out of a partition, which must be one of t's.
func complete(t *catalog.Table, p *hms.Partition) error {
	if p.Sd = cmp.Or(p.Sd, new(hms.StorageDescriptor)); p.Parameters == nil {
		p.Parameters = map[string]string{}
	}
	if len(p.Values) != len(t.PartitionKeys) {
		return catalog.Replaced(t)
	}
	return nil
}

// updatePartitions adds and alters before it drops, so that a failure loses none.
func (cn *conn) updatePartitions(t *catalog.Table, change catalog.Change) error {
	names, dropped := make([]string, len(change.Put)), map[string]bool{}
	for _, name := range change.Drop {
		dropped[name] = true
	}
	for i, p := range change.Put {
		names[i] = p.Name
		delete(dropped, p.Name)
	}
	existing, err := cn.partitions(t, names)
	if err != nil {
		return err
	}
	var added, altered []*hms.Partition
	for _, p := range change.Put {
		_, rewritten := change.ColumnStats[p.Name]
		if stored := existing[p.Name]; stored == nil {
			stored = hms.NewPartition()
			stored.DbName, stored.TableName, stored.Values = t.Database, t.Name, ppr.AppendValues(nil, p.Name)
			stored.Sd, stored.Parameters = &hms.StorageDescriptor{SkewedInfo: new(hms.SkewedInfo)}, map[string]string{}
			cn.writePartition(stored, p, true)
			added = append(added, stored)
		} else if cn.writePartition(stored, p, rewritten) {
			altered = append(altered, stored)
		}
	}
	for batch := range slices.Chunk(added, maxAdded) {
		request := &hms.AddPartitionsRequest{DbName: t.Database, TblName: t.Name, Parts: batch, IfNotExists: true}
		if _, err := cn.rpc.AddPartitionsReq(cn.ctx, request); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(altered, cn.batch) {
		if err := cn.rpc.AlterPartitionsWithEnvironmentContext(cn.ctx, t.Database, t.Name, batch, keepStats()); err != nil {
			return err
		}
	}
	return cn.dropPartitions(t, slices.Collect(maps.Keys(dropped)))
}

// dropPartitions names only those that exist: the bindings cannot send IfExists, which is their default.
func (cn *conn) dropPartitions(t *catalog.Table, names []string) error {
	existing, err := cn.partitions(t, names)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(existing)), cn.batch) {
		request := &hms.DropPartitionsRequest{
			DbName: t.Database, TblName: t.Name, Parts: &hms.RequestPartsSpec{Names: batch}, DeleteData: new(false),
		}
		if _, err := cn.rpc.DropPartitionsReq(cn.ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// maxAdded is the default of hive.exec.max.dynamic.partitions, so that an INSERT's new partitions appear together.
const maxAdded = 1000

// writePartition reports whether it changed stored. rewritten says that the files are not what they were.
func (cn *conn) writePartition(stored *hms.Partition, p catalog.Partition, rewritten bool) (changed bool) {
	if storage, _ := readStorage(stored.Sd); !catalog.SameStorage(storage, p.Storage) {
		writeStorage(stored.Sd, p.Storage)
		changed = true
	}
	if cn.location(stored.Sd.Location) != p.Location {
		stored.Sd.Location, changed = p.Location, true
	}
	before := maps.Clone(stored.Parameters)
	if rewritten || readStats(before) != p.Stats {
		writeStats(stored.Parameters, p.Stats)
	}
	stored.Parameters[modifiedKey] = strconv.FormatInt(p.Modified, 10)
	return changed || !maps.Equal(before, stored.Parameters)
}
