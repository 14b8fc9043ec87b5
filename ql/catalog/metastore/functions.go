package metastore

import (
	"context"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/ql/catalog"
	"hq/ql/parse"
)

// FunctionNames implements catalog.Functions.
func (c *Client) FunctionNames(ctx context.Context) ([]string, error) {
	return ask(ctx, c, func(cn *conn) (names []string, err error) {
		all, err := cn.rpc.GetAllFunctions(cn.ctx)
		if err != nil {
			return nil, err
		}
		for _, f := range all.Functions {
			names = append(names, strings.ToLower(f.DbName+"."+f.FunctionName))
		}
		slices.Sort(names)
		return names, nil
	})
}

// Function implements catalog.Functions.
func (c *Client) Function(ctx context.Context, database, name string) (*catalog.Function, error) {
	return ask(ctx, c, func(cn *conn) (*catalog.Function, error) {
		stored, err := cn.rpc.GetFunction(cn.ctx, database, name)
		if isMissingFunction(err) {
			return nil, catalog.FunctionNotFound(database, name)
		} else if err != nil {
			return nil, err
		}
		f := &catalog.Function{Database: database, Name: name, Class: stored.ClassName, Owner: stored.OwnerName, Created: int64(stored.CreateTime)}
		for _, resource := range stored.ResourceUris {
			f.Resources = append(f.Resources, parse.Resource{Kind: strings.ToLower(resource.ResourceType.String()), Location: resource.URI})
		}
		return f, nil
	})
}

// isMissingFunction allows for Hive 2, which wraps the exception in another.
func isMissingFunction(err error) bool {
	return isMissing(err) || is[*hms.MetaException](err) && strings.Contains(translate(err).Error(), "NoSuchObjectException")
}

// CreateFunction implements catalog.Functions.
func (c *Client) CreateFunction(ctx context.Context, f *catalog.Function) error {
	stored := &hms.Function{
		DbName: f.Database, FunctionName: f.Name, ClassName: f.Class, FunctionType: hms.FunctionType_JAVA,
		OwnerName: f.Owner, OwnerType: hms.PrincipalType_USER, CreateTime: int32(f.Created),
	}
	for _, resource := range f.Resources {
		kind, err := hms.ResourceTypeFromString(strings.ToUpper(resource.Kind))
		if err != nil {
			return err
		}
		stored.ResourceUris = append(stored.ResourceUris, &hms.ResourceUri{ResourceType: kind, URI: resource.Location})
	}
	attempts := 0
	return c.do(ctx, func(cn *conn) error {
		if _, err := cn.database(f.Database); err != nil {
			return err
		}
		attempts++
		if err := cn.rpc.CreateFunction(cn.ctx, stored); !is[*hms.AlreadyExistsException](err) {
			return err
		}
		if attempts > 1 { // perhaps only the reply was lost
			if there, err := cn.rpc.GetFunction(cn.ctx, f.Database, f.Name); err != nil || there.ClassName == f.Class {
				return err
			}
		}
		return catalog.FunctionExists(f)
	})
}

// DropFunction implements catalog.Functions.
func (c *Client) DropFunction(ctx context.Context, database, name string) error {
	return c.do(ctx, func(cn *conn) error {
		if err := cn.rpc.DropFunction(cn.ctx, database, name); !isMissingFunction(err) {
			return err
		}
		return nil
	})
}
