package conf

import (
	"errors"
	"slices"
	"strings"

	"hq/internal/fault"
)

// ErrRefused is the cause of whatever a session of the server is not allowed to do.
var ErrRefused = errors.New("Permission denied") //nolint:staticcheck // the words by which clients know Hive's refusals

// Refusal returns the error for something that the server's clients may not do.
func Refusal(what string) error {
	return fault.Errorf(fault.Semantic, "%w: this server does not allow %s", ErrRefused, what)
}

// clientKeys are the only keys that a client of the server may set. Each changes what its own
// statements mean, or how its own files are written. None names a place, a program or a credential,
// or takes from what sessions share.
var clientKeys = []interface{ Name() string }{
	Compat, Optimizer, OptimizerSkip, PrintHeader, Prompt, PrintCurrentDB, IgnoreErrors, UniqueColumnNames, Substitute,

	TimeZone, NullsLast, DatetimeFormatter, DatetimeResolver, StrictTimestampConversion, IntTimestampInSeconds,
	GroupByPosition, OrderByPosition, QuotedIdentifiers, MapredMode, StrictPartitionFilter, StrictOrderByLimit,
	StrictCartesianProduct, MaskingAlgorithm,

	FetchConversion, SplitMaxSize, ExtendedBooleans, ParquetSkipConversion, AvroSkipConversion, AvroProlepticDefault,
	ParquetProlepticDefault, ORCProlepticDefault,

	DefaultFileFormat, DynamicPartition, DynamicPartitionMode, MaxDynamicPartitions, CompressOutput, OutputCodec,
	OutputCompressionType, AvroCodec, ParquetCompression, ORCCompression, MsckPathValidation, LegacyCreate,
	CheckColumnChanges, DropIgnoresMissing, CheckFileFormat, StatsAutogather, LockWait, QueryTimeout,
	DefaultManagedFormat, RCFileSerDe, DefaultTableProperties, PurgeExternal, InsertIntoExternal, ErrorOnEmptyPartition, OutputExtension,

	Queue, Reducers, MaxReducers, BytesPerReducer, AutoConvertJoin, SmallTableBytes, ParallelJobs, // ql/yarn bounds these
}

// formatPrefixes start the undeclared keys that the file formats obey, which a client may set too.
var formatPrefixes = []string{"orc.", "parquet.", "textinputformat."}

// shownKeys are the others whose values a client may see.
var shownKeys = []interface{ Name() string }{WarehouseDir, DefaultFS, Threads, MemoryLimit, Concurrency, TxnManager, DoAs}

// serverPrefixes start the undeclared keys that mean something to hq's clients of other services,
// or that would in Hive change where the server connects or logs, or whom it trusts.
var serverPrefixes = []string{
	"hq.", "fs.", "dfs.", "hadoop.", "ipc.", "ssl.", "javax.", "metastore.", "hive.metastore.", "hive.log", "hive.querylog.",
	"hive.security.", "hive.server2.authentication", "hive.server2.proxy.user", "yarn.resourcemanager.",
}

func listed(keys []interface{ Name() string }, name string) bool {
	name = currentName(name)
	return slices.ContainsFunc(keys, func(key interface{ Name() string }) bool { return key.Name() == name })
}

func starts(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func clientMaySet(name string) bool {
	return listed(clientKeys, name) || listed(fixedKeys, name) || find(name) == nil && starts(name, formatPrefixes)
}

// Confine makes s, and its clones, the settings of a client of the server: Set then takes only clientKeys.
func (s *Settings) Confine() { s.confined = true }

// Confined reports whether these are the settings of a client of the server, for whom hq must start
// no program, and touch no file but through the file system that it is given.
func (s *Settings) Confined() bool { return s != nil && s.confined }

// Permit returns the Refusal of something if s is Confined, and else nil.
func (s *Settings) Permit(what string) error {
	if s.Confined() {
		return Refusal(what)
	}
	return nil
}

// Shows reports whether the owner of s may see the value that s has for a key.
func (s *Settings) Shows(name string) bool {
	return !s.Confined() || clientMaySet(name) || listed(shownKeys, name)
}

// Inert reports whether a key is one that hq does not know and a client may keep as a plain variable,
// such as the name of a queue.
func Inert(name string) bool {
	return find(name) == nil && !starts(name, serverPrefixes) && !starts(name, formatPrefixes)
}

// Restore gives a key the value that it has in from.
func (s *Settings) Restore(name string, from *Settings) {
	s.Unset(name)
	if value, ok := from.Explicit(name); ok {
		s.store(currentName(name), value)
	}
}
