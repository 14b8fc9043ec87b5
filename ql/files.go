package ql

import (
	"context"
	"strings"

	"hq/internal/filesystems"
	"hq/internal/vfs"
	"hq/ql/dfs"
	"hq/ql/parse"
)

// ownFiles holds the file systems of a session that has set one of their keys, such as fs.s3a.access.key.
type ownFiles struct {
	router *vfs.Router
	stale  bool
}

func (o *ownFiles) notice(key string) {
	o.stale = o.stale || strings.HasPrefix(key, "fs.") || strings.HasPrefix(key, "dfs.")
}

func (o *ownFiles) close() error {
	if o.router == nil {
		return nil
	}
	return o.router.Close()
}

// files returns the file systems as the session's settings describe them.
func (s *Session) files() vfs.FS {
	if s.guest != nil {
		return s.guest.files
	}
	own := &s.ownFiles
	if own.stale {
		_ = own.close() // nothing is open between statements
		own.router, own.stale = filesystems.New(s.settings.Properties(), s.engine.login), false
	}
	if own.router == nil {
		return s.engine.fs
	}
	return own.router
}

func (d *driver) runDFS(ctx context.Context, command *parse.DFS) error {
	return dfs.Run(ctx, d.writeEnv(), command.Words, func(lines []string) error {
		err := d.out.lines("DFS Output", lines)
		d.out.Columns = nil // they are announced once
		return err
	})
}
