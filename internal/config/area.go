package config

// area is a group of settings with a file of its own, which declares it as `var _ = declare(area{...})`. Any part may be left out.
type area struct {
	// apply takes what one source says. Sources come from the weakest to the strongest.
	apply func(source, *Settings) error
	// complete fills in defaults and checks the whole, once every source has been applied.
	complete func(*Settings) error
	// profile adds what tells one daemon from another. A model may be shown it.
	profile func(Settings, map[string]string)
	// paths gives the options that name files, which in a settings file count from its folder.
	paths func(*Options) []*string
}

var areas []area

func declare(a area) bool {
	areas = append(areas, a)
	return true
}
