package plan

// Write stores its input, and has no Out. The input has the target's columns in order and in its
// types, and then a column for each dynamic partition key.
type Write struct {
	Database, Table string
}
