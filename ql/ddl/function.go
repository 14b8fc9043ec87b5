package ddl

import (
	"strings"

	"hq/ql/parse"
)

// dropFunctions drops the functions of a database that is about to be dropped, if the statement cascades.
func (r *runner) dropFunctions(s *parse.DropDatabase) error {
	names, err := r.Catalog.FunctionNames(r.ctx)
	for _, full := range names {
		name, ok := strings.CutPrefix(full, s.Name+".")
		if !ok {
			continue
		}
		if !s.Cascade {
			return refuse(s, "Database %s is not empty. One or more functions exist. Add CASCADE to drop them too", s.Name)
		}
		if err := r.Catalog.DropFunction(r.ctx, s.Name, name); err != nil {
			return err
		}
	}
	return err
}
