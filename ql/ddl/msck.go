package ddl

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
	"hq/vector/types"
)

// listingsInFlight is how many directories MSCK and ANALYZE look at at once.
const listingsInFlight = 16

func (r *runner) msck(s *parse.Msck) (*Result, error) {
	t, err := r.table(s.Table)
	if err != nil || !t.Partitioned() {
		return &Result{}, err
	}
	picks, err := filterOf(t, s.Filter)
	if err != nil {
		return nil, err
	}
	var report []string
	// The lock keeps a commit's directories from being taken for strays, or for missing.
	err = r.locked(t, func(tx *write.Txn) error {
		strays, missing, err := r.compare(tx.Table, picks)
		if err != nil {
			return err
		}
		report = slices.Concat(reportLine("Partitions not in metastore:", t, strays), reportLine("Partitions missing from filesystem:", t, missing))
		if !s.Repair {
			return nil
		}
		var change catalog.Change
		for _, p := range strays {
			if s.Add {
				change.Put, report = append(change.Put, p), append(report, "Repair: Added partition to metastore "+t.Name+":"+p.Name)
			}
		}
		for _, p := range missing {
			if s.Drop {
				change.Drop, report = append(change.Drop, p.Name), append(report, "Repair: Dropped partition from metastore hive."+t.FullName()+":"+p.Name)
			}
		}
		return tx.Commit(r.ctx, change)
	})
	return list("result", report), err
}

func reportLine(heading string, t *catalog.Table, parts []catalog.Partition) []string {
	if len(parts) == 0 {
		return nil
	}
	cells := []string{heading}
	for _, p := range parts {
		cells = append(cells, t.Name+":"+p.Name)
	}
	return []string{strings.Join(cells, "\t")}
}

// compare returns the directories that are not registered, and the partitions that have no directory.
func (r *runner) compare(t *catalog.Table, picks nameFilter) (strays, missing []catalog.Partition, err error) {
	registered, err := catalog.AllPartitions(r.ctx, r.Catalog, t)
	if err != nil {
		return nil, nil, err
	}
	found, err := r.discover(t)
	if err != nil {
		return nil, nil, err
	}
	names, claimed, onDisk := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, p := range registered {
		names[t.CanonicalName(p.Name)], claimed[p.Location] = true, true
	}
	for _, p := range found {
		switch onDisk[p.Location] = true; {
		case claimed[p.Location] || !picks(p.Name):
		case names[p.Name]:
			r.Warnf("%s is left out: the partition %s is registered elsewhere", p.Location, p.Name)
		default:
			names[p.Name], strays = true, append(strays, p)
		}
	}
	for _, p := range registered {
		if onDisk[p.Location] || !picks(p.Name) {
			continue
		}
		if exists, err := vfs.Exists(r.ctx, r.Warehouse.FS, p.Location); err != nil {
			return nil, nil, err
		} else if !exists {
			missing = append(missing, p)
		}
	}
	return strays, missing, nil
}

// discover returns a partition for each directory below the table's that is named like one.
// Each keeps its directory, however that spells the keys and values: Hour=06 holds hour=6.
func (r *runner) discover(t *catalog.Table) ([]catalog.Partition, error) {
	level := []catalog.Partition{t.NewPartition("", r.now())}
	for depth := range t.PartitionKeys {
		listings := make([][]vfs.Entry, len(level))
		err := ops.Parallel(listingsInFlight, len(level), func(i int) (err error) {
			if listings[i], err = r.Warehouse.FS.List(r.ctx, level[i].Location); errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return errors.Join(err, r.ctx.Err())
		})
		if err != nil {
			return nil, err
		}
		var below []catalog.Partition
		for i, parent := range level {
			for _, entry := range listings[i] {
				if p, ok, err := r.child(t, depth, parent, entry); err != nil {
					return nil, err
				} else if ok {
					below = append(below, p)
				}
			}
		}
		level = below
	}
	for i, p := range level {
		level[i].Name = t.CanonicalName(p.Name)
	}
	return level, nil
}

// child returns the partition, or the start of one, that an entry at a depth of the table's directory is.
func (r *runner) child(t *catalog.Table, depth int, parent catalog.Partition, entry vfs.Entry) (p catalog.Partition, ok bool, err error) {
	want := t.PartitionKeys[depth]
	key, value, named := ppr.ParseElement(entry.Name)
	p = parent
	p.Location = vfs.Join(parent.Location, entry.Name)
	var problem string
	switch _, fits := types.ParseValue(want.Type, value); {
	case key != want.Name && vfs.Hidden(entry.Name), strings.HasSuffix(entry.Name, "_$folder$"):
		return p, false, nil
	case !entry.Dir:
		problem = "is a file, where a directory was expected"
	case !named || key != want.Name:
		problem = fmt.Sprintf("is not named %s=VALUE", want.Name)
	case !fits && value != ppr.DefaultPartition:
		r.Warnf("%s is left out: '%s' is not of type %s", p.Location, value, want.Type)
		return p, false, nil
	default:
		p.Name = strings.TrimPrefix(parent.Name+"/"+ppr.MakeName([]string{key}, []string{value}), "/")
		return p, true, nil
	}
	if strings.EqualFold(conf.MsckPathValidation.Get(r.Call.Settings), "throw") {
		return p, false, fault.Errorf(fault.Data, "%s %s; set %s=skip to leave it out", p.Location, problem, conf.MsckPathValidation.Name())
	}
	return p, false, nil
}
