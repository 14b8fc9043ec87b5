package jvm

import (
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// An Instance is an object of a function's class, made in the JVM when it is first called and closed
// by [Statement.End]. It belongs to one worker. Vectors passed to it are borrowed, and in any encoding.
type Instance struct {
	exchange
	function Function
	result   *types.Type
	args     []*expr.Expr
	number   int           // in the JVM; 0 until it is opened
	varying  *vector.Batch // the arguments that are not constants
	streamed *vector.Batch
	numbers  []uint32
}

// NewInstance returns an instance for the given arguments, whose results have the type that ResultType gave.
func (s *Statement) NewInstance(f Function, args []*expr.Expr, result *types.Type) *Instance {
	return &Instance{exchange: exchange{statement: s}, function: f, args: args, result: result}
}

// begin starts a request, after opening the instance if this is the first.
func (i *Instance) begin(op operation) error {
	if i.number == 0 {
		if err := i.open(); err != nil {
			return i.failure(err)
		}
	}
	i.request.begin(op, i.number)
	return nil
}

func (i *Instance) open() error {
	s := i.statement
	p, err := s.ready()
	if err != nil {
		return err
	}
	s.mu.Lock()
	i.channel = p.channels[s.turns[i.function]%len(p.channels)] // so that workers do not wait for each other
	s.turns[i.function]++
	s.mu.Unlock()
	number := int(p.instances.Add(1))
	i.request.open(number, i.function, i.result, i.args)
	if err := i.call(); err != nil {
		return err
	}
	i.number, i.varying = number, new(vector.Batch)
	for _, arg := range i.args {
		if arg.Kind != expr.KindConstant {
			i.varying.Cols = append(i.varying.Cols, vector.New(arg.Type))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, i)
	return nil
}

func (i *Instance) close() error {
	i.request.begin(opClose, i.number)
	i.number = 0
	return i.failure(i.call())
}

func (i *Instance) failure(err error) error {
	if err == nil {
		return nil
	}
	return i.statement.blame(i.function, fault.Runtime, err)
}

// arguments adds copies of the arguments to the request, since a vector may borrow from a whole page.
func (i *Instance) arguments(args []*vector.Vector, n int) {
	i.varying.Reset()
	i.varying.N = n
	rest := i.varying.Cols
	for k, arg := range i.args {
		if arg.Kind != expr.KindConstant {
			rest[0].AppendRange(args[k], 0, n)
			rest = rest[1:]
		}
	}
	i.request.batch(i.varying)
}

// results makes the call, whose reply is n values.
func (i *Instance) results(n int, out *vector.Vector) error {
	b := vector.Batch{Cols: []*vector.Vector{out}}
	err := i.call()
	if err == nil {
		err = i.reply.batch(&b)
	}
	if err == nil && b.N != n {
		err = errGarbled
	}
	return i.failure(err)
}

// Evaluate computes a scalar function for n rows.
func (i *Instance) Evaluate(args []*vector.Vector, n int, out *vector.Vector) error {
	if err := i.begin(opEvaluate); err != nil {
		return err
	}
	i.arguments(args, n)
	return i.results(n, out)
}

// Aggregate computes a Windowed function for each frame of n rows.
func (i *Instance) Aggregate(args []*vector.Vector, n int, frames []vector.Span, out *vector.Vector) error {
	if err := i.begin(opEvaluate); err != nil {
		return err
	}
	i.arguments(args, n)
	i.request.count(len(frames))
	for _, frame := range frames {
		i.request.count(int(frame.Off))
		i.request.count(int(frame.Len))
	}
	return i.results(len(frames), out)
}

// Emit takes values, each with a number: of the row that gave it, or of its group. Both are borrowed.
type Emit func(numbers []uint32, values *vector.Vector) error

// Generate emits the structs that a table function gives for n rows, at most limit at a time.
func (i *Instance) Generate(args []*vector.Vector, n, limit int, emit Emit) error {
	if err := i.begin(opEvaluate); err != nil {
		return err
	}
	i.request.count(limit)
	i.arguments(args, n)
	return i.stream(opMore, i.result, n, emit)
}

// Finish closes a table function, and emits the structs that it then gives, as from row 0.
func (i *Instance) Finish(limit int, emit Emit) error {
	if err := i.begin(opFinish); err != nil {
		return err
	}
	i.request.count(limit)
	return i.stream(opMore, i.result, 1, emit)
}

// stream makes the call, and asks for next until the replies end. The channel is free while emit runs,
// which may call other functions. Numbers lie below bound.
func (i *Instance) stream(next operation, t *types.Type, bound int, emit Emit) error {
	if i.streamed == nil {
		i.streamed = vector.NewBatch([]*types.Type{types.Int, t})
	}
	for more := true; more; i.request.begin(next, i.number) {
		if err := i.call(); err != nil {
			return i.failure(err)
		}
		more = i.reply.flag()
		if err := i.reply.batch(i.streamed); err != nil {
			return i.failure(err)
		}
		i.numbers = i.numbers[:0]
		for _, number := range i.streamed.Cols[0].Ints {
			if uint64(number) >= uint64(bound) {
				return i.failure(errGarbled)
			}
			i.numbers = append(i.numbers, uint32(number))
		}
		if err := emit(i.numbers, i.streamed.Cols[1]); err != nil {
			return err
		}
	}
	return nil
}

// Update adds row k of the arguments to the JVM's buffer for groups[k]. It reports whether the JVM is
// short of memory, and wants a Drain.
func (i *Instance) Update(groups []uint32, args []*vector.Vector) (crowded bool, err error) {
	if err := i.begin(opUpdate); err != nil {
		return false, err
	}
	i.arguments(args, len(groups))
	for _, group := range groups {
		i.request.count(int(group))
	}
	if err := i.call(); err != nil {
		return false, i.failure(err)
	}
	return i.reply.flag(), nil
}

// Drain takes every buffer out of the JVM, as a BINARY state. There are n groups. States of one group
// merge by being put end to end.
func (i *Instance) Drain(n int, emit Emit) error {
	if err := i.begin(opDrain); err != nil {
		return err
	}
	return i.stream(opDrain, types.Binary, n, emit)
}

// Final computes the result of each state of a flat vector that borrows nothing.
func (i *Instance) Final(states, out *vector.Vector) error {
	if err := i.begin(opFinal); err != nil {
		return err
	}
	i.request.batch(&vector.Batch{N: states.N, Cols: []*vector.Vector{states}})
	return i.results(states.N, out)
}
