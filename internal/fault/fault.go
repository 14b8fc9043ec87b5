// Package fault defines the errors of hq: values that say whose fault it is, and where.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A Kind says whose fault an error is.
type Kind uint8

// The kinds of error. Parse, Semantic and Runtime are the query's fault.
const (
	Environment Kind = iota // a disk, a network, a permission, a limit of the machine
	Parse                   // the text is not HiveQL
	Semantic                // the statement is HiveQL, but makes no sense here
	Runtime                 // the statement failed on a value that it met
	Data                    // a file is corrupt, or is not what its table declares
	Internal                // a bug in hq
)

// A Pos is a place in a statement, counted as Hive does: lines from 1, columns from 0.
// The zero Pos is no place.
type Pos struct{ Line, Col int }

// An Error is a failure with a kind and, where known, a place.
type Error struct {
	Kind   Kind
	Pos    Pos    // in the statement
	File   string // of a Data error
	Offset int64  // in File, or negative
	Err    error
}

func (e *Error) Error() string {
	switch {
	case e.Pos.Line > 0:
		return fmt.Sprintf("line %d:%d %v", e.Pos.Line, e.Pos.Col, e.Err)
	case e.File != "" && e.Offset >= 0:
		return fmt.Sprintf("%s: offset %d: %v", e.File, e.Offset, e.Err)
	case e.File != "":
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error of the given kind that has no place.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// At returns an error at a place in the statement.
func At(kind Kind, pos Pos, format string, args ...any) error {
	return &Error{Kind: kind, Pos: pos, Err: fmt.Errorf(format, args...)}
}

// Corrupt returns a Data error at an offset of a file. A negative offset means the whole file.
func Corrupt(file string, offset int64, format string, args ...any) error {
	return &Error{Kind: Data, File: file, Offset: offset, Err: fmt.Errorf(format, args...)}
}

// Locate gives a place in the statement to an error that has none. A plain error becomes Semantic.
func Locate(pos Pos, err error) error {
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Kind: Semantic, Pos: pos, Err: err}
	}
	if e.Pos.Line > 0 || e.File != "" {
		return err
	}
	return &Error{Kind: e.Kind, Pos: pos, Err: err}
}

// KindOf returns the kind of err. An error from outside hq is the environment's.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Environment
}

// Recover turns a panic into an Internal error in *err. Each goroutine defers it once.
func Recover(err *error) {
	if p := recover(); p != nil {
		*err = Errorf(Internal, "internal error (a bug in hq): %v\n%s", p, debug.Stack())
	}
}
