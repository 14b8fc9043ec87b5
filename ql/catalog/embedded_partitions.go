package catalog

import (
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/vfs"
)

// A layout is a row of storages: what partitions made at one time have in common.
type layout struct {
	storage *formats.Storage
	base    string // the table's location then, below which a partition lies by default
}

const (
	hasFilesFlag = 1 << iota
	hasRowsFlag
)

// appendRecord packs a partition as varints and then two strings. location is "" for the default.
func appendRecord(dst []byte, p *Partition, layoutID int64, location string) []byte {
	var flags int64
	if p.Stats.HasFiles {
		flags |= hasFilesFlag
	}
	if p.Stats.HasRows {
		flags |= hasRowsFlag
	}
	for _, n := range [recordNumbers]int64{
		int64(len(p.Name)), int64(len(location)), layoutID, p.Created, p.Modified, flags, p.Stats.Files, p.Stats.Bytes, p.Stats.Rows,
	} {
		dst = binary.AppendVarint(dst, n)
	}
	return append(append(dst, p.Name...), location...)
}

const recordNumbers = 9

var errBadRecord = errors.New("a partition's record is damaged")

// cutRecord unpacks the record at offset, and returns where the next starts. text is data as a string.
func cutRecord(data []byte, text string, offset int) (p Partition, layoutID int64, next int, err error) {
	var n [recordNumbers]int64
	for i := range n {
		value, size := binary.Varint(data[offset:])
		if size <= 0 {
			return p, 0, 0, errBadRecord
		}
		n[i], offset = value, offset+size
	}
	if left := int64(len(data) - offset); n[0] < 0 || n[1] < 0 || n[0] > left || n[1] > left-n[0] {
		return p, 0, 0, errBadRecord
	}
	middle := offset + int(n[0])
	next = middle + int(n[1])
	return Partition{
		Name: text[offset:middle], Location: text[middle:next], Created: n[3], Modified: n[4],
		Stats: Stats{HasFiles: n[5]&hasFilesFlag != 0, HasRows: n[5]&hasRowsFlag != 0, Files: n[6], Bytes: n[7], Rows: n[8]},
	}, n[2], next, nil
}

// PartitionNames implements Catalog.
func (c *Embedded) PartitionNames(ctx context.Context, t *Table) ([]string, error) {
	return read(ctx, c, func(s store) ([]string, error) {
		if err := s.checkCurrent(t); err != nil {
			return nil, err
		}
		var joined sql.NullString // a name never holds a line feed: it is escaped
		err := s.get(&joined, "SELECT group_concat(name, '\n') FROM partitions WHERE table_id = ?", t.ID)
		if err != nil || !joined.Valid {
			return nil, err
		}
		names := strings.Split(joined.String, "\n")
		slices.Sort(names)
		return names, nil
	})
}

// fewPartitions is how many are looked up one by one. More are picked from one scan of their range.
const fewPartitions = 16

// Partitions implements Catalog.
func (c *Embedded) Partitions(ctx context.Context, t *Table, names []string) ([]Partition, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if !slices.IsSorted(names) {
		names = slices.Sorted(slices.Values(names))
	}
	return read(ctx, c, func(s store) ([]Partition, error) {
		if err := s.checkCurrent(t); err != nil {
			return nil, err
		}
		step := len(names)
		if step <= fewPartitions {
			step = 1
		}
		parts, layouts := make([]Partition, 0, len(names)), map[int64]layout{}
		for wanted := range slices.Chunk(names, step) {
			var records []byte
			err := s.get(&records, "SELECT CAST(group_concat(record, '') AS BLOB) FROM partitions WHERE table_id = ? AND name BETWEEN ? AND ?",
				t.ID, wanted[0], wanted[len(wanted)-1])
			if err != nil {
				return nil, err
			}
			if parts, err = s.appendWanted(parts, t, records, wanted, layouts); err != nil {
				return nil, err
			}
		}
		return parts, nil
	})
}

// appendWanted picks from records, which the primary key yields in order of name.
func (s store) appendWanted(parts []Partition, t *Table, records []byte, wanted []string, layouts map[int64]layout) ([]Partition, error) {
	text := string(records)
	for offset := 0; offset < len(records); {
		p, layoutID, next, err := cutRecord(records, text, offset)
		if err != nil {
			return nil, err
		}
		offset = next
		for len(wanted) > 0 && wanted[0] < p.Name {
			wanted = wanted[1:]
		}
		if len(wanted) == 0 || wanted[0] != p.Name {
			continue
		}
		shared, ok := layouts[layoutID]
		if !ok {
			if shared, err = s.layout(t, layoutID, layouts); err != nil {
				return nil, err
			}
			layouts[layoutID] = shared
		}
		p.Storage = shared.storage
		if p.Location == "" {
			p.Location = vfs.Join(shared.base, p.Name)
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (s store) layout(t *Table, id int64, known map[int64]layout) (layout, error) {
	found := layout{storage: new(formats.Storage)}
	var definition []byte
	if err := s.tx.QueryRow("SELECT base, definition FROM storages WHERE id = ?", id).Scan(&found.base, &definition); err != nil {
		return found, err
	}
	if err := json.Unmarshal(definition, found.storage); err != nil {
		return found, err
	}
	for _, other := range known {
		if SameStorage(found.storage, other.storage) {
			found.storage = other.storage
		}
	}
	if SameStorage(found.storage, t.Storage) {
		found.storage = t.Storage
	}
	return found, nil
}

// each runs one statement for each item, with the arguments that args gives.
func each[T any](s store, query string, items []T, args func(T) []any) error {
	if len(items) == 0 {
		return nil
	}
	statement, err := s.tx.Prepare(query)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, item := range items {
		if _, err := statement.Exec(args(item)...); err != nil {
			return err
		}
	}
	return nil
}

func (s store) putPartitions(tableID int64, base string, parts []Partition) error {
	layoutIDs := map[*formats.Storage]int64{}
	for _, p := range parts {
		if layoutIDs[p.Storage] != 0 {
			continue
		}
		var id int64
		err := s.get(&id, "INSERT INTO storages (table_id, base, definition) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET base = base RETURNING id",
			tableID, base, encode(p.Storage))
		if err != nil {
			return err
		}
		layoutIDs[p.Storage] = id
	}
	return each(s, "INSERT OR REPLACE INTO partitions VALUES (?, ?, ?, ?)", parts, func(p Partition) []any {
		location := p.Location
		if location == vfs.Join(base, p.Name) {
			location = ""
		}
		outside := sql.NullString{String: p.Location, Valid: !vfs.Contains(base, p.Location)}
		return []any{tableID, p.Name, appendRecord(nil, &p, layoutIDs[p.Storage], location), outside}
	})
}

func (s store) dropPartitions(tableID int64, names []string) error {
	args := func(name string) []any { return []any{tableID, name} }
	if err := each(s, "DELETE FROM partitions WHERE table_id = ? AND name = ?", names, args); err != nil {
		return err
	}
	return each(s, "DELETE FROM column_stats WHERE table_id = ? AND name = ?", names, args)
}

func (s store) putColumnStats(tableID int64, stats map[string][]ColumnStats) error {
	return each(s, "INSERT OR REPLACE INTO column_stats VALUES (?, ?, ?)", slices.Sorted(maps.Keys(stats)), func(name string) []any {
		return []any{tableID, name, encode(stats[name])}
	})
}

// ColumnStats implements Catalog.
func (c *Embedded) ColumnStats(ctx context.Context, t *Table, partition string) ([]ColumnStats, error) {
	return read(ctx, c, func(s store) (stats []ColumnStats, err error) {
		var definition []byte
		err = s.get(&definition, "SELECT coalesce(max(definition), 'null') FROM column_stats WHERE table_id = ? AND name = ?", t.ID, partition)
		if err == nil {
			err = json.Unmarshal(definition, &stats)
		}
		return stats, err
	})
}
