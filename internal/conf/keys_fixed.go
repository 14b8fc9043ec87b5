package conf

import (
	"fmt"
	"strings"
)

// fixedKeys are the switches that change Hive's results or files, and of which hq has only the default.
// They are declared so that another value is refused, and not ignored.
var fixedKeys = []interface{ Name() string }{
	fixedKey("hive.autogen.columnalias.prefix.includefuncname", "false", "Whether a made-up name of a column holds that of its function."),
	fixedKey("hive.autogen.columnalias.prefix.label", "_c", "The start of a made-up name of a column."),
	fixedKey("hive.cli.print.escape.crlf", "false", "Whether line ends in a value are printed as escapes."),
	fixedKey("hive.compat", "0.12", "The type of a quotient of integers, which is DOUBLE."),
	fixedKey("hive.ddl.output.format", "text", "The form in which SHOW and DESCRIBE answer."),
	fixedKey("hive.decode.partition.name", "false", "Whether SHOW PARTITIONS decodes the escapes in names."),
	fixedKey("hive.default.serde", lazySimpleSerDe, "The SerDe of a format that names none."),
	fixedKey("hive.default.storage.handler.class", "", "The storage handler of new tables."),
	fixedKey("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__", "What stands for NULL in the name of a partition."),
	fixedKey("hive.exec.dynamic.partition.type.conversion", "true", "Whether a dynamic partition's value is cast to its column's type."),
	fixedKey("hive.fetch.output.serde", "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe", "The SerDe that prints results."),
	fixedKey("hive.parquet.infer.binary.as", "binary", "The type that LIKE FILE gives to Parquet's plain bytes."),
	fixedKey("hive.parquet.write.int64.timestamp", "false", "Whether Parquet's timestamps are written as INT64, and not as INT96."),
	fixedKey("hive.script.recordreader", "org.apache.hadoop.hive.ql.exec.TextRecordReader", "What cuts the output of a TRANSFORM into rows."),
	fixedKey("hive.script.recordwriter", "org.apache.hadoop.hive.ql.exec.TextRecordWriter", "What joins the rows for a TRANSFORM."),
	fixedKey("hive.script.serde", lazySimpleSerDe, "The SerDe of the rows of a TRANSFORM."),
	fixedKey("hive.test.currenttimestamp", "", "A time that stands in for the current one."),
	fixedKey("hive.test.mode", "false", "Whether tables are sampled, and targets renamed."),
	fixedKey("hive.transform.escape.input", "false", "Whether tabs and line ends are escaped for a TRANSFORM."),
}

const lazySimpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

func fixedKey(name, only, text string) Key[string] {
	return declare(name, "only the default", only, text, func(value string) (string, error) {
		if !strings.EqualFold(value, only) {
			return "", fmt.Errorf("hq supports only '%s'", only)
		}
		return only, nil
	})
}
