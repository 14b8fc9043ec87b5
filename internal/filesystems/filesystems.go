// Package filesystems is the one table of the file systems that hq knows.
package filesystems

import (
	"context"
	"errors"
	"strings"

	"hq/hdfsclient"
	"hq/internal/sasl"
	"hq/internal/vfs"
	"hq/internal/vfs/s3fs"
	"hq/internal/vfs/viewfs"
)

// New returns a router to all of them, for a Hadoop configuration. It connects to nothing yet.
func New(conf map[string]string, login *sasl.Login) (router *vfs.Router) {
	s3 := func(_ context.Context, bucket string) (vfs.FS, error) { return s3fs.New(bucket, conf) }
	router = vfs.NewRouter(map[string]vfs.Dialer{
		"hdfs": func(_ context.Context, authority string) (vfs.FS, error) {
			if strings.Contains(conf["fs.hdfs.impl"], ".View") {
				return nil, errors.New("fs.hdfs.impl puts a mount table behind hdfs://, which is not supported; use viewfs://")
			}
			return hdfsclient.New(authority, conf, login)
		},
		"viewfs": func(_ context.Context, table string) (vfs.FS, error) { return viewfs.New(table, conf, router) },
		"s3a":    s3, "s3": s3, "s3n": s3,
	})
	return router
}
