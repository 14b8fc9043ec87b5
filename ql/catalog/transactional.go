package catalog

import "maps"

// CheckReadable is CheckPlain, but lets a transactional table pass if a Metastore can say which of its
// writes are committed.
func (t *Table) CheckReadable() error {
	if !t.InMetastore || !t.Flag(TransactionalProperty) {
		return t.CheckPlain()
	}
	plain := *t
	plain.Properties = maps.Clone(t.Properties)
	delete(plain.Properties, TransactionalProperty)
	return plain.CheckPlain()
}
