package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"hq/ql/parse"
)

// A Function is a Java class under a name in a database.
type Function struct {
	Database, Name string
	Class          string
	Resources      []parse.Resource
	Owner          string
	Created        int64 // seconds since 1970
}

// FullName returns "database.function".
func (f *Function) FullName() string { return f.Database + "." + f.Name }

// Functions is the part of a Catalog that holds functions.
type Functions interface {
	// FunctionNames lists the full names of the functions of every database.
	FunctionNames(ctx context.Context) ([]string, error)
	// Function gives ErrNotFound also if there is no such database.
	Function(ctx context.Context, database, name string) (*Function, error)
	CreateFunction(ctx context.Context, f *Function) error
	// DropFunction does nothing if there is no such function.
	DropFunction(ctx context.Context, database, name string) error
}

// FunctionNotFound returns the ErrNotFound of a function.
func FunctionNotFound(database, name string) error {
	return lookupFailure(ErrNotFound, "Invalid function "+database+"."+name)
}

// FunctionExists returns the ErrExists of a function whose name is taken.
func FunctionExists(f *Function) error {
	return lookupFailure(ErrExists, "Function "+f.Name+" already exists")
}

// FunctionNames implements Functions.
func (c *Embedded) FunctionNames(ctx context.Context) ([]string, error) {
	return read(ctx, c, func(s store) ([]string, error) { return s.names("SELECT db || '.' || name FROM functions ORDER BY 1") })
}

// Function implements Functions.
func (c *Embedded) Function(ctx context.Context, database, name string) (*Function, error) {
	return read(ctx, c, func(s store) (*Function, error) { return s.function(database, name) })
}

func (s store) function(database, name string) (*Function, error) {
	var definition []byte
	err := s.get(&definition, "SELECT definition FROM functions WHERE db = ? AND name = ?", database, name)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, FunctionNotFound(database, name)
	} else if err != nil {
		return nil, err
	}
	f := new(Function)
	return f, json.Unmarshal(definition, f)
}

// CreateFunction implements Functions.
func (c *Embedded) CreateFunction(ctx context.Context, f *Function) error {
	return c.write(ctx, func(s store) error {
		if _, err := s.database(f.Database); err != nil {
			return err
		}
		if _, err := s.function(f.Database, f.Name); err == nil {
			return FunctionExists(f)
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
		return s.exec("INSERT INTO functions VALUES (?, ?, ?)", f.Database, f.Name, encode(f))
	})
}

// DropFunction implements Functions.
func (c *Embedded) DropFunction(ctx context.Context, database, name string) error {
	return c.write(ctx, func(s store) error { return s.exec("DELETE FROM functions WHERE db = ? AND name = ?", database, name) })
}
