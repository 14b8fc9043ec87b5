package ql

import (
	"maps"

	"hq/internal/conf"
	"hq/vector/mem"
)

// Budget returns the memory budget from which the statements of the engine's sessions reserve, unless
// they set hq.memory.limit. Who holds their results should reserve from it too.
func (e *Engine) Budget() *mem.Budget { return e.budget(e.settings) }

// Settings returns a copy of the session's settings.
func (s *Session) Settings() *conf.Settings { return s.settings.Clone() }

// Overlay does what Set does for each of values. restore, which is also needed after an error, undoes that.
func (s *Session) Overlay(values map[string]string) (restore func(), err error) {
	if len(values) == 0 {
		return func() {}, nil
	}
	settings, variables := s.settings, s.variables
	s.settings, s.variables = settings.Clone(), maps.Clone(variables)
	restore = func() {
		s.settings, s.variables = settings, variables
		for name := range values {
			s.ownFiles.notice(name)
		}
	}
	for name, value := range values {
		if err := s.Set(name, value); err != nil {
			return restore, err
		}
	}
	return restore, nil
}

// Database returns the session's current database.
func (s *Session) Database() string { return s.database }
