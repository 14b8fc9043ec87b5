package exec

import (
	"context"
	"io"

	"hq/formats"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/internal/conf"
	"hq/ops"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/expr"
)

func (r *runner) transform(ctx context.Context, n *plan.Node, op *plan.Transform, c consumer) error {
	call := r.Scan.Call
	env := formats.NewEnv(call.Settings, call.Zone, r.Scan.Warn)
	reader, err := text.Format{SerDe: serde.Simple{}}.NewStreamReader(&formats.ReadOptions{
		Env: env, Storage: storageOf(n.Out, op.FromScript), Columns: indexes(0, len(n.Out)), Outputs: len(n.Out),
	})
	if err != nil {
		return err
	}
	transform := &ops.Transform{
		Command: op.Command, Files: r.Files, ScratchDir: conf.ScratchDir.Get(call.Settings),
		NewEncoder: func() (ops.Encoder, error) {
			return newLineEncoder(&formats.WriteOptions{Env: env, Storage: storageOf(op.Args, op.ToScript)})
		},
		Decode: func(output io.Reader, push ops.Push) error {
			return reader.ReadStream("the output of '"+op.Command+"'", output, push)
		},
	}
	return c.flow.Run(transform.Source(ctx, func(ctx context.Context, sink ops.Sink) error {
		return r.fill(ctx, sink, n.In[0], consumer{}.through(n, r.project(n.In[0].Out, op.Args)))
	}), c.operators)
}

func storageOf(columns []*expr.Expr, properties map[string]string) *formats.Storage {
	storage := &formats.Storage{Properties: properties}
	for _, column := range columns {
		storage.Columns = append(storage.Columns, formats.Column{Name: column.String(), Type: column.Type})
	}
	return storage
}

func newLineEncoder(options *formats.WriteOptions) (ops.Encoder, error) {
	newEncoder := serde.Simple{}.NewEncoder
	if options.Storage.Properties["hq.nested.json"] == "true" {
		newEncoder = serde.DelimitedJSON{}.NewEncoder
	}
	encoder, err := newEncoder(options, true)
	return func(dst []byte, b *vector.Batch) ([]byte, error) {
		err := encoder.Encode(b, func(rows serde.Rows) error {
			dst = append(dst, rows.Data...)
			return nil
		})
		return dst, err
	}, err
}
