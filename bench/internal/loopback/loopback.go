// Package loopback runs hq's server in this process, with the default login and limits.
package loopback

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"hq/internal/hs2"
	"hq/internal/hs2/auth"
	"hq/ql"
)

// A Server keeps all that it writes under one directory.
type Server struct {
	*hs2.Server
	Data     string // a directory that its clients may reach
	Password string
	engine   *ql.Engine
}

// Start starts a server on free ports.
func Start(dir string) (s *Server, err error) {
	s = &Server{Data: filepath.Join(dir, "data")}
	if err := os.MkdirAll(s.Data, 0o755); err != nil {
		return nil, err
	}
	s.engine, err = ql.Open(map[string]string{
		"hive.server2.transport.mode": "all", "hive.server2.thrift.port": "0", "hive.server2.thrift.http.port": "0",
		"hive.server2.webui.port": "0", "hq.server.password.file": filepath.Join(dir, "password"), "hq.server.roots": s.Data,
		"hive.metastore.warehouse.dir": filepath.Join(dir, "warehouse"), "hive.metastore.uris": "", "fs.defaultFS": "file:///",
		"hive.log.dir": filepath.Join(dir, "log"),
	})
	if err != nil {
		return nil, err
	}
	if s.Server, err = hs2.Start(s.engine); err != nil {
		return nil, errors.Join(err, s.engine.Close())
	}
	if s.Password, err = auth.LocalPassword(s.engine.Settings()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops the server and its engine.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return errors.Join(s.Shutdown(ctx), s.engine.Close())
}
