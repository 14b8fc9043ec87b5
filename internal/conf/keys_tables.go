package conf

import (
	"errors"
	"strings"
)

// Hive's switches for what CREATE TABLE and INSERT do by default.
var (
	DefaultManagedFormat = choiceKey("hive.default.fileformat.managed", "none",
		[]string{"none", "TextFile", "SequenceFile", "RCFile", "ORC", "Parquet"},
		"The format of a table created without STORED AS and without EXTERNAL. `none` means `hive.default.fileformat`.")
	RCFileSerDe = stringKey("hive.default.rcfile.serde", "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
		"The SerDe of STORED AS RCFILE.")
	DefaultTableProperties = stringKey("hive.table.parameters.default", "",
		"Properties of each new table, as `key=value` and parted by commas.")
	PurgeExternal = boolKey("hive.external.table.purge.default", "false",
		"Whether a new EXTERNAL table gets `external.table.purge`, so that dropping it deletes its files.")
	InsertIntoExternal = boolKey("hive.insert.into.external.tables", "true",
		"Whether an INSERT may write an external table.")
	ErrorOnEmptyPartition = boolKey("hive.error.on.empty.partition", "false",
		"Whether an INSERT with dynamic partitions fails if it has no rows.")
	OutputExtension = declare("hive.output.file.extension", "text", "",
		"What the names of written files end with, such as `.csv`. The extension of a codec follows it.", parseExtension)
)

func parseExtension(value string) (string, error) {
	if strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
		return "", errors.New("expected only letters, digits, dots and hyphens")
	}
	return value, nil
}
