package plan

import (
	"time"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf"
	"hq/vector/types"
)

// A Context is what a plan carries of the session that made it.
type Context struct {
	Now            time.Time
	Database, User string
	Settings       map[string]string // those that are not defaults or secrets, and always the time zone
}

// NewContext returns the context of a statement.
func NewContext(env *udf.Env) Context {
	settings := env.Settings.Portable()
	settings[conf.TimeZone.Name()] = env.Zone.String()
	return Context{Now: env.Now, Database: env.Database, User: env.User, Settings: settings}
}

// Env rebuilds the environment that the context was made from.
func (c *Context) Env() (*udf.Env, error) {
	settings := conf.New()
	for name, value := range c.Settings {
		if err := settings.Set(name, value); err != nil {
			return nil, err
		}
	}
	zone, err := types.LoadZone(conf.TimeZone.Get(settings))
	if err != nil {
		return nil, fault.Errorf(fault.Semantic, "%s: %w", conf.TimeZone.Name(), err)
	}
	return &udf.Env{Now: c.Now, Zone: zone, Database: c.Database, User: c.User, Settings: settings}, nil
}
