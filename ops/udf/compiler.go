package udf

// A Compiler keeps what was made from the texts of one argument, such as a pattern or a path, so that
// neither a constant nor recurring values are compiled twice. It belongs to one kernel.
type Compiler[T any] struct {
	call     *Call
	compile  func(string) (T, error)
	constant bool
	settled  bool // latest is the constant
	latest   *compiled[T]
	known    map[string]*compiled[T]
	bytes    int // of the keys of known
}

type compiled[T any] struct {
	text  string
	value T
	// next is what followed it the last time. The texts of a join come in runs or in cycles, so this
	// guess mostly spares the map.
	next *compiled[T]
}

// NewCompiler returns a Compiler for argument i.
func NewCompiler[T any](c *Call, i int, compile func(string) (T, error)) *Compiler[T] {
	_, constant := c.Constant(i)
	return &Compiler[T]{call: c, compile: compile, constant: constant, latest: new(compiled[T])}
}

// Get returns what text compiles to. If that fails, it tells [Call.Fail] and returns false.
func (m *Compiler[T]) Get(text []byte) (T, bool) {
	if m.settled {
		return m.latest.value, true
	}
	return m.lookUp(text)
}

func (m *Compiler[T]) lookUp(text []byte) (value T, ok bool) {
	entry := m.latest.next
	if entry == nil || entry.text != string(text) {
		if entry = m.known[string(text)]; entry == nil {
			entry = m.add(string(text))
		}
		if entry == nil {
			return value, false
		}
		m.latest.next = entry
	}
	m.latest = entry
	return entry.value, true
}

// add returns nil once the call has failed.
func (m *Compiler[T]) add(text string) *compiled[T] {
	const mostTexts, mostBytes = 1024, 1 << 16 // room for every time zone
	if m.call.failure != nil {
		return nil
	}
	value, err := m.compile(text)
	if err != nil {
		m.call.Fail("%v", err)
		return nil
	}
	if m.known == nil || len(m.known) == mostTexts || m.bytes > mostBytes {
		m.known, m.bytes = map[string]*compiled[T]{}, 0
	}
	entry := &compiled[T]{text: text, value: value}
	m.known[text], m.bytes, m.settled = entry, m.bytes+len(text), m.constant
	return entry
}

// Check compiles argument i now if it is a constant, so that a mistake in it fails the analysis.
func (m *Compiler[T]) Check(i int) error {
	text, constant := m.call.Constant(i)
	if !constant || text.Null {
		return nil
	}
	var err error
	if m.latest.value, err = m.compile(text.Str); err != nil {
		return m.call.Errorf("%v", err)
	}
	m.settled = true
	return nil
}
