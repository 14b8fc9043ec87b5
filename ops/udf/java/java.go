// Package java makes a Java class a function of the registry. The function's name holds all that is
// needed to bind it, so a plan that calls one can run in any process.
package java

import (
	"strings"

	"hq/internal/jvm"
	"hq/ops/udf"
	"hq/vector"
)

// Name returns the name by which the registry knows a function, such as "lower2[udf com.example.Lower]".
func Name(f jvm.Function) string { return f.Name + "[" + string(f.Kind) + " " + f.Class + "]" }

// Parse is the reverse of Name. It reports false for any other name.
func Parse(name string) (f jvm.Function, ok bool) {
	name, ok = strings.CutSuffix(name, "]")
	if !ok {
		return f, false
	}
	open := strings.LastIndexByte(name, '[')
	kind, class, ok := strings.Cut(name[open+1:], " ")
	return jvm.Function{Name: name[:max(open, 0)], Kind: jvm.Kind(kind), Class: class}, ok && open >= 0
}

// Lookup returns the function of a Name, or nil.
func Lookup(name string) *udf.Func {
	f, ok := Parse(name)
	if !ok {
		return nil
	}
	entry := &udf.Func{Name: name, Hidden: true, Bind: func(c *udf.Call) error { return bind(c, f) }}
	switch f.Kind {
	case jvm.Scalar:
	case jvm.Volatile, jvm.Stateful:
		entry.Volatile = true
	case jvm.Table, jvm.Closing:
		entry.Kind = udf.Table
	case jvm.Grouped:
		entry.Kind = udf.Aggregate
	case jvm.Windowed:
		entry.Kind = udf.Window
	default:
		return nil
	}
	return entry
}

// bind calls the JVM only the first time, to learn the type.
func bind(c *udf.Call, f jvm.Function) (err error) {
	if c.Type == nil {
		if c.Type, err = c.Env.Java.ResultType(f, c.Args); err != nil {
			return err
		}
	}
	newInstance := func() *jvm.Instance { return c.Env.Java.NewInstance(f, c.Args, c.Type) }
	switch f.Kind {
	case jvm.Table, jvm.Closing:
		bindTable(c, newInstance(), f.Kind == jvm.Closing)
	case jvm.Grouped:
		bindAggregate(c, newInstance)
	case jvm.Windowed:
		c.WindowKernel = windowKernel(newInstance())
	default:
		// Functions that remember the row before, such as a rank, seldom declare it.
		c.Kernel, c.EachRow = newInstance().Evaluate, true
	}
	return nil
}

func bindTable(c *udf.Call, instance *jvm.Instance, closing bool) {
	columns := func(emit udf.Emit) jvm.Emit {
		return func(from []uint32, structs *vector.Vector) error { return emit(from, structs.Kids) }
	}
	c.Generator = func(args []*vector.Vector, n, limit int, emit udf.Emit) error {
		return instance.Generate(args, n, limit, columns(emit))
	}
	if closing {
		c.Finish = func(limit int, emit udf.Emit) error { return instance.Finish(limit, columns(emit)) }
	}
}

// windowKernel computes a frame once for the neighbours that share it.
func windowKernel(instance *jvm.Instance) udf.WindowKernel {
	var frames []vector.Span
	var frameOf []uint32
	var results *vector.Vector
	return func(w *udf.WindowRows, out *vector.Vector) error {
		frames, frameOf = frames[:0], frameOf[:0]
		for i, frame := range w.Frame[:w.N] {
			if i == 0 || frame != w.Frame[i-1] {
				frames = append(frames, frame)
			}
			frameOf = append(frameOf, uint32(len(frames)-1))
		}
		if results == nil {
			results = vector.New(out.Type)
		}
		if err := instance.Aggregate(w.Args, w.N, frames, results); err != nil {
			return err
		}
		out.Gather(results, frameOf)
		return nil
	}
}
