package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hq/formats"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/vector/types"
)

// The texts here follow DDLPlanUtils down to its trailing spaces, since tools compare and parse them.

func propertyLines(properties map[string]string) string {
	return strings.Join(mapped(slices.Sorted(maps.Keys(properties)), func(key string) string {
		return "  " + quoteText(key) + "=" + quoteText(properties[key])
	}), ", \n")
}

func createDatabaseText(db *catalog.Database) string {
	text := "CREATE DATABASE " + parse.QuoteName(db.Name)
	if db.Comment != "" {
		text += "\nCOMMENT\n  " + quoteText(db.Comment)
	}
	text += "\nLOCATION\n  " + quoteText(db.Location)
	if db.ManagedLocation != "" {
		text += "\nMANAGEDLOCATION\n  " + quoteText(db.ManagedLocation)
	}
	if len(db.Properties) > 0 {
		text += "\nWITH DBPROPERTIES (\n" + propertyLines(db.Properties) + ")"
	}
	return text
}

// spellType is Type.String with other separators in structs, spellings of fields, and names of kinds.
func spellType(t *types.Type, separator string, field func(string) string, kinds map[types.Kind]string) string {
	name, renamed := kinds[t.Kind]
	if !t.IsNested() && !renamed {
		return t.String()
	} else if !t.IsNested() {
		return name
	} else if !renamed {
		name = t.Kind.String()
	}
	parts := mapped(t.Elems, func(elem *types.Type) string { return spellType(elem, separator, field, kinds) })
	for i, own := range t.Names {
		parts[i] = field(own) + ":" + parts[i]
	}
	if t.Kind == types.KindMap {
		separator = ","
	}
	return name + "<" + strings.Join(parts, separator) + ">"
}

func columnLines(columns []formats.Column) string {
	return strings.Join(mapped(columns, func(c formats.Column) string {
		line := "  " + parse.QuoteName(c.Name) + " " + spellType(c.Type, ", ", parse.QuoteName, nil)
		if c.Comment != "" {
			line += " COMMENT " + quoteText(c.Comment)
		}
		return line
	}), ", \n")
}

func nameList(names []string, separator string) string {
	return strings.Join(mapped(names, parse.QuoteName), separator)
}

// createText returns the statement that would make a table or view again.
func createText(t *catalog.Table, qualified bool) string {
	name := parse.QuoteName(t.Name)
	if qualified {
		name = parse.QuoteName(t.Database) + "." + name
	}
	if t.IsView() {
		return "CREATE VIEW " + name + " AS " + cmp.Or(t.ViewExpanded, t.ViewText)
	}
	kind := ""
	if t.Temporary {
		kind = "TEMPORARY "
	}
	if t.Type == catalog.External {
		kind += "EXTERNAL "
	}
	clauses := []string{"CREATE " + kind + "TABLE " + name + "(\n" + columnLines(t.Storage.Columns) + ")"}
	if comment, ok := t.Properties[catalog.CommentProperty]; ok {
		clauses = append(clauses, "COMMENT "+quoteText(comment))
	}
	if t.Partitioned() {
		clauses = append(clauses, "PARTITIONED BY ( \n"+columnLines(t.PartitionKeys)+")")
	}
	clauses = slices.Concat(clauses, layoutClauses(t), formatClauses(t.Storage))
	properties := tableParameters(t, catalog.Stats{})
	for _, implied := range []string{catalog.ExternalProperty, catalog.CommentProperty, sortedBucketsProperty} {
		delete(properties, implied)
	}
	clauses = append(clauses, "LOCATION\n  "+quoteText(t.Location), "TBLPROPERTIES (\n"+propertyLines(properties)+")")
	return strings.Join(append(clauses, constraintStatements(t)...), "\n")
}

func layoutClauses(t *catalog.Table) (clauses []string) {
	if s := t.Storage; s.Buckets > 0 {
		clauses = append(clauses, "CLUSTERED BY (\n  "+nameList(s.BucketBy, ",\n  ")+")")
		if len(s.SortBy) > 0 {
			clauses = append(clauses, "SORTED BY ( \n"+strings.Join(mapped(s.SortBy, func(key formats.SortColumn) string {
				return "  " + parse.QuoteName(key.Name) + choose(key.Descending, " DESC", " ASC")
			}), ", \n")+") ")
		}
		clauses = append(clauses, fmt.Sprintf("INTO %d BUCKETS", s.Buckets))
	}
	if t.Skew != nil {
		rows := mapped(t.Skew.Values, func(row []string) string { return "(" + strings.Join(mapped(row, quoteText), ",") + ")" })
		clauses = append(clauses, "SKEWED BY ("+nameList(t.Skew.Columns, ",")+")\n  ON ("+strings.Join(rows, ",")+")")
	}
	return clauses
}

func formatClauses(s *formats.Storage) []string {
	clauses := []string{"ROW FORMAT SERDE \n  " + quoteText(s.SerDe) + " "}
	properties := maps.Clone(s.Properties)
	if properties["serialization.format"] == "1" {
		delete(properties, "serialization.format")
	}
	if len(properties) > 0 {
		clauses = append(clauses, "WITH SERDEPROPERTIES ( \n"+propertyLines(properties)+") ")
	}
	return append(clauses, "STORED AS INPUTFORMAT \n  "+quoteText(s.InputFormat)+" ", "OUTPUTFORMAT \n  "+quoteText(s.OutputFormat))
}

func constraintStatements(t *catalog.Table) (statements []string) {
	table := "ALTER TABLE " + parse.QuoteName(t.Database) + "." + parse.QuoteName(t.Name)
	for _, c := range t.Constraints {
		constraint := " CONSTRAINT " + parse.QuoteName(c.Name) + " " + string(c.Kind)
		var text string
		switch c.Kind {
		case catalog.Check:
			text = table + " ADD" + constraint + " " + c.Expr
		case catalog.NotNull, catalog.Default:
			column := t.Columns()[catalog.IndexOf(t.Columns(), c.Columns[0])]
			text = fmt.Sprintf("%s CHANGE COLUMN %[2]s %[2]s %s%s", table, parse.QuoteName(column.Name), column.Type, strings.TrimRight(constraint+" "+c.Expr, " "))
		default:
			text = table + " ADD" + constraint + " (" + nameList(c.Columns, ",") + ")"
		}
		if c.Kind == catalog.ForeignKey {
			text += " REFERENCES " + nameList(strings.Split(c.RefTable, "."), ".") + "(" + nameList(c.RefColumns, ",") + ")"
		}
		statements = append(statements, text+choose(c.Enabled, " ENABLE", " DISABLE")+choose(c.Validate, " VALIDATE", " NOVALIDATE")+choose(c.Rely, " RELY;", " NORELY;"))
	}
	return statements
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
