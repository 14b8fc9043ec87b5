package inputformat

import (
	"context"
	"maps"

	"hq/formats"
	"hq/formats/avro"
	"hq/internal/conf"
	"hq/internal/vfs"
)

// TableProperties returns a new map of the properties that win over those of each partition: the
// table's own, and a schema among those of its SerDe.
func TableProperties(table, serDe map[string]string) map[string]string {
	properties := make(map[string]string, len(table))
	maps.Copy(properties, table)
	avro.ImposeSchema(properties, serDe)
	return properties
}

// Resolve returns a copy of s as a query sees it: under the properties of its table, and with the
// columns that its SerDe decides on. It needs only FS, Formats and Call.
func (e Env) Resolve(ctx context.Context, s *formats.Storage, table map[string]string) (*formats.Storage, error) {
	overlaid := *s
	overlaid.Properties = map[string]string{}
	maps.Copy(overlaid.Properties, s.Properties)
	maps.Copy(overlaid.Properties, table)
	entry, _ := e.Formats.match(s)
	resolver, ok := entry.Format.(formats.Resolver)
	if !ok {
		return &overlaid, nil
	}
	return resolver.Resolve(&overlaid, func(path string) ([]byte, error) {
		location, err := vfs.Qualify(path, conf.DefaultFS.Get(e.Call.Settings))
		if err != nil {
			return nil, err
		}
		return vfs.ReadFile(ctx, e.FS, location)
	})
}

// HasOwnSchema reports whether DDL shows the columns that Resolve gives, and not the declared ones.
func (r *Registry) HasOwnSchema(s *formats.Storage) bool {
	entry, _ := r.match(s)
	return entry.OwnSchema
}
