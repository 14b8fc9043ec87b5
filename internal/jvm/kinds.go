package jvm

// A Kind is how a Java function is run. Classes.java finds it from the class.
type Kind string

// The kinds.
const (
	Scalar   Kind = "udf"
	Volatile Kind = "volatile" // a scalar function whose UDFType is not deterministic
	Stateful Kind = "stateful" // likewise, that counts on seeing every row in order
	Table    Kind = "udtf"
	Closing  Kind = "closing" // a table function that may give rows as it closes
	Grouped  Kind = "udaf"
	Windowed Kind = "window" // a Grouped function under OVER
)

// A Function names a class, and says how to run it.
type Function struct {
	Name  string // in SQL, for messages
	Kind  Kind
	Class string
}

// A Description is what a class says of itself. Summary and Manual have _FUNC_ for the function's name.
type Description struct {
	Kind            Kind
	Summary, Manual string
}
