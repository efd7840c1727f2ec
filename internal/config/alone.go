package config

// Alone is [Load] with no variables and no file, for work that the user's own link and limits must not reach.
func Alone(flags Options) (Settings, error) {
	s, err := resolve([]source{{flags, flagName}})
	if err == nil && s.Sim != nil {
		err = checkSimulator(*s.Sim)
	}
	if err != nil {
		return Settings{}, Error{err}
	}
	return s, nil
}
