package types

import "time"

// LoadZone returns the time zone of a name. "LOCAL" is that of the process.
func LoadZone(name string) (*time.Location, error) {
	if name == "LOCAL" {
		return time.Local, nil
	}
	return time.LoadLocation(name)
}
