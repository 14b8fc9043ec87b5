package conf

import "math"

// hq's own settings.
var (
	Threads = intKey("hq.threads", "0", 0, 4096,
		"How many workers a statement may use. 0 means the cores that the process may use.")
	MemoryLimit = sizeKey("hq.memory.limit", "",
		"The memory that operators may hold before they spill. Empty means a share of the memory that the process may use.")
	BatchRows = intKey("hq.batch.rows", "2048", 1, 32768,
		"The most rows in a batch. Results do not depend on it.")
	Optimizer = boolKey("hq.optimizer", "on",
		"Whether the optional optimizer passes run. Partitions are pruned either way, and results are the same.")
	ShipPlans = boolKey("hq.debug.ship.plans", "false",
		"For tests: whether each plan is serialized and read back before it runs, as it would be for another process.")
	AlwaysSpill = boolKey("hq.debug.spill", "false",
		"For tests: whether operators spill all that they can, as if no memory were left.")
	ScratchDir = stringKey("hq.scratch.dir", "",
		"The local directory for spill files and temporary tables. Empty means the system's temporary directory.")
	Compat = choiceKey(compatName, "4.1", []string{"4.1", "3.1", "2.3"},
		"The Hive version whose defaults apply to Hive's own switches. A switch that is set explicitly wins. With a Metastore, the default is its version.")
)

// The session and the command line.
var (
	WarehouseDir = stringKey("hive.metastore.warehouse.dir", "",
		"Where managed tables and the embedded catalog live. Empty means `hq/warehouse` in the user's data directory.")
	MetastoreURIs = stringKey("hive.metastore.uris", "",
		"The Hive Metastore, as `thrift://host:port`; commas part several. Empty means the embedded catalog.").formerly("metastore.thrift.uris")
	DefaultFS = stringKey("fs.defaultFS", "",
		"The file system of paths that name none. Empty means the local one.").formerly("fs.default.name")
	LogDir = stringKey("hive.log.dir", "",
		"The directory of `hive.log`. Empty means `hq` in the user's state directory. Read when a session starts.")
	PrintHeader = boolKey("hive.cli.print.header", "false",
		"Whether the command line prints column names before the rows.")
	Prompt = stringKey("hive.cli.prompt", "hive",
		"The shell's prompt, before its `>`. It may hold variables.")
	PrintCurrentDB = boolKey("hive.cli.print.current.db", "false",
		"Whether the shell's prompt shows the current database.")
	HistoryFile = stringKey("hq.cli.history.file", "",
		"Where the shell keeps its history. Empty means `hq/history` in the user's state directory.")
	IgnoreErrors = boolKey("hive.cli.errors.ignore", "false",
		"Whether a script goes on after a statement fails.")
	UniqueColumnNames = boolKey("hive.resultset.use.unique.column.names", "true",
		"Whether the columns that `*` selects are named `table.column` in a result.")
	Substitute = boolKey("hive.variable.substitute", "true",
		"Whether `${name}` in a statement is replaced by the variable's value.")
	SubstituteDepth = intKey("hive.variable.substitute.depth", "40", 1, 1000,
		"How deeply variables may refer to other variables.")
)

// The language.
var (
	TimeZone = zoneKey("hive.local.time.zone", "LOCAL",
		"The session's time zone, such as `Asia/Shanghai`. `LOCAL` means that of the process.")
	NullsLast = boolKey("hive.default.nulls.last", "true",
		"Whether NULL sorts last in ascending order, and first in descending order.").preset("false", "3.1", "2.3")
	DatetimeFormatter = choiceKey("hive.datetime.formatter", "DATETIME", []string{"DATETIME", "SIMPLE"},
		"Whether date patterns follow Java's DateTimeFormatter or SimpleDateFormat.").preset("SIMPLE", "3.1", "2.3")
	DatetimeResolver = choiceKey("hive.datetime.formatter.resolver.style", "SMART", []string{"SMART", "STRICT", "LENIENT"},
		"How the DATETIME formatter treats a field that is out of range, such as 31 April.")
	StrictTimestampConversion = boolKey("hive.strict.timestamp.conversion", "false",
		"Whether casts between numbers and dates or timestamps are refused. Hive 4.1's default is true.")
	IntTimestampInSeconds = boolKey("hive.int.timestamp.conversion.in.seconds", "false",
		"Whether an integer cast to TIMESTAMP counts seconds instead of milliseconds.")
	GroupByPosition = boolKey("hive.groupby.position.alias", "false",
		"Whether an integer in GROUP BY is a position in the select list.").formerly("hive.groupby.orderby.position.alias")
	OrderByPosition = boolKey("hive.orderby.position.alias", "true",
		"Whether an integer in ORDER BY is a position in the select list.")
	QuotedIdentifiers = choiceKey("hive.support.quoted.identifiers", "column", []string{"column", "none", "standard"},
		"`none` makes a name in backticks a regular expression over column names; `standard` makes double quotes enclose names.")
	MapredMode = stringKey("hive.mapred.mode", "",
		"`strict` turns on the three `hive.strict.checks` switches, and `nonstrict` turns them off.")
	StrictPartitionFilter = boolKey("hive.strict.checks.no.partition.filter", "false",
		"Whether a scan of a partitioned table needs a filter on a partition column.")
	StrictOrderByLimit = boolKey("hive.strict.checks.orderby.no.limit", "false",
		"Whether ORDER BY needs a LIMIT.")
	StrictCartesianProduct = boolKey("hive.strict.checks.cartesian.product", "false",
		"Whether a join needs a condition.")
)

// Reading.
var (
	FetchConversion = choiceKey("hive.fetch.task.conversion", "more", []string{"none", "minimal", "more"},
		"Which queries run as a single streaming fetch stage. Results are the same under each.")
	SplitMaxSize = sizeKey("mapreduce.input.fileinputformat.split.maxsize", "256000000",
		"The most bytes in a split: larger files are cut, and smaller ones pooled.").formerly("mapred.max.split.size")
	ExtendedBooleans = boolKey("hive.lazysimple.extended_boolean_literal", "false",
		"Whether `1`, `0`, `t` and `f` in text files are booleans.")
	ParquetSkipConversion = boolKey("hive.parquet.timestamp.skip.conversion", "true",
		"Whether INT96 timestamps from writers other than parquet-mr are read without a shift of zone.")
	AvroSkipConversion = boolKey("hive.avro.timestamp.skip.conversion", "false",
		"Whether timestamps in an Avro file that names no zone are read without a shift of zone.")
	AvroProlepticDefault = boolKey("hive.avro.proleptic.gregorian.default", "false",
		"Whether dates and timestamps in an Avro file that names no calendar are proleptic Gregorian.")
	ParquetProlepticDefault = boolKey("hive.parquet.date.proleptic.gregorian.default", "false",
		"Whether dates in a Parquet file that names no calendar are proleptic Gregorian.")
	ORCProlepticDefault = boolKey("orc.proleptic.gregorian.default", "false",
		"Whether dates in an ORC file that names no calendar are proleptic Gregorian.")
)

// Writing and DDL.
var (
	DefaultFileFormat = choiceKey("hive.default.fileformat", "TextFile",
		[]string{"TextFile", "SequenceFile", "RCFile", "ORC", "Parquet"},
		"The format of a table created without STORED AS.")
	DynamicPartition = boolKey("hive.exec.dynamic.partition", "true",
		"Whether an INSERT may take partition values from its rows.")
	DynamicPartitionMode = stringKey("hive.exec.dynamic.partition.mode", "nonstrict",
		"`strict` demands a static value for the first partition column; any other value does not.")
	MaxDynamicPartitions = intKey("hive.exec.max.dynamic.partitions", "1000", 0, math.MaxInt32,
		"The most partitions that one INSERT may write.")
	CompressOutput = boolKey("hive.exec.compress.output", "false",
		"Whether written text, SequenceFile, RCFile and Avro files are compressed.")
	OutputCodec = stringKey("mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec",
		"The class of the codec for compressed output.").formerly("mapred.output.compression.codec")
	OutputCompressionType = choiceKey("mapreduce.output.fileoutputformat.compress.type", "RECORD", []string{"NONE", "RECORD", "BLOCK"},
		"What a compressed SequenceFile compresses at a time.").formerly("mapred.output.compression.type")
	AvroCodec = stringKey("avro.output.codec", "deflate",
		"The codec of compressed Avro output: null, deflate, snappy, bzip2 or zstandard.")
	ParquetCompression = stringKey("parquet.compression", "",
		"The codec of written Parquet files, unless the table's property of the same name is set.")
	ORCCompression = stringKey("orc.compress", "ZLIB",
		"The codec of written ORC files, unless the table's property of the same name is set.").formerly("hive.exec.orc.default.compress")
	MsckPathValidation = choiceKey("hive.msck.path.validation", "throw", []string{"throw", "skip", "ignore"},
		"What MSCK does with a directory whose name is not a partition's.")
	TrashHours = intKey("hq.trash.hours", "24", 0, 1_000_000,
		"How long hq's own trash keeps replaced and dropped files. 0 deletes them at once. HDFS's trash is used instead where it is on.")
	LegacyCreate = boolKey("hq.create.managed", "false",
		"Whether CREATE TABLE makes a MANAGED_TABLE, instead of an external one that is purged when dropped.").preset("true", "3.1", "2.3")
	CheckColumnChanges = boolKey("hive.metastore.disallow.incompatible.col.type.changes", "true",
		"Whether ALTER TABLE refuses to give a column a type that its old values may not fit.")
	DropIgnoresMissing = boolKey("hive.exec.drop.ignorenonexistent", "true",
		"Whether dropping a table, view or partition that does not exist succeeds.")
	CheckFileFormat = boolKey("hive.fileformat.check", "true",
		"Whether LOAD DATA refuses a file that is plainly not in the table's format.")
	StatsAutogather = boolKey("hive.stats.autogather", "true",
		"Whether a write records statistics in the catalog.")
)

// MaskingAlgorithm is the digest of mask_hash.
var MaskingAlgorithm = choiceKey("hive.masking.algo", "sha256", []string{"sha256", "sha512"}, "The digest that `mask_hash` gives.")

// OptimizerSkip names passes of ql/optimize.
var OptimizerSkip = stringKey("hq.optimizer.skip", "", "Optional optimizer passes to leave out, by name and parted by commas.")

// A cluster.
var (
	SiteDir = stringKey("hq.conf.dir", "",
		"The directories of `hive-site.xml`, `core-site.xml` and `hdfs-site.xml`, parted by colons. Empty means Hive's and Hadoop's own. Read when hq starts.")
	Keytab = stringKey("hq.kerberos.keytab", "",
		"A keytab to log in with. Empty means `KRB5_CLIENT_KTNAME`, or else the ticket cache that `kinit` fills. Read when hq starts.")
	Principal = stringKey("hq.kerberos.principal", "",
		"Which principal of the keytab to log in as. Empty means its first. Read when hq starts.")
	MetastoreSASL = boolKey("hive.metastore.sasl.enabled", "false",
		"Whether the Metastore needs Kerberos.").formerly("metastore.sasl.enabled")
	MetastorePrincipal = stringKey("hive.metastore.kerberos.principal", "",
		"The Metastore's principal, in which `_HOST` stands for its host.").formerly("metastore.kerberos.principal")
	MetastoreFramed = boolKey("hive.metastore.thrift.framed.transport.enabled", "false",
		"Whether the Metastore uses Thrift's framed transport.").formerly("metastore.thrift.framed.transport.enabled")
	MetastoreCompact = boolKey("hive.metastore.thrift.compact.protocol.enabled", "false",
		"Whether the Metastore uses Thrift's compact protocol.").formerly("metastore.thrift.compact.protocol.enabled")
	MetastoreTimeout = durationKey("hive.metastore.client.socket.timeout", "600s",
		"How long the Metastore may take over one call. 0 means for ever.").formerly("metastore.client.socket.timeout")
	MetastoreConnectTimeout = durationKey("hive.metastore.client.connection.timeout", "10s",
		"How long each Metastore may take to accept a connection and its login. Hive's default is 600s.").formerly("metastore.client.connection.timeout")
	MetastoreBatch = intKey("hive.metastore.batch.retrieve.max", "300", 1, math.MaxInt32,
		"The most partitions or tables that one call fetches from the Metastore.").formerly("metastore.batch.retrieve.max")
	Concurrency = boolKey("hive.support.concurrency", "false",
		"Whether statements take Hive's locks. hq can take those of `DbTxnManager`, which the Metastore keeps.")
	TxnManager = stringKey("hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DummyTxnManager",
		"The class that keeps Hive's locks.")
	TxnTimeout = durationKey("hive.txn.timeout", "300s",
		"How long the Metastore keeps a lock that has no heartbeat.").formerly("metastore.txn.timeout")
	LockWait = durationKey("hq.lock.wait", "1h", "How long a statement waits for Hive's locks.")
)
