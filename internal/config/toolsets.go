package config

import (
	"fmt"
	"slices"

	"mavgate/internal/tools"
)

func (src source) applyToolsets(s *Settings) error {
	if src.Toolsets == nil {
		return nil
	}
	if len(src.Toolsets) == 0 {
		return fmt.Errorf("%s is empty; name a toolset, or all", src.name("toolsets"))
	}
	s.Toolsets = append([]string{tools.Core}, src.Toolsets...) // a model must always see hold and land
	if slices.Contains(src.Toolsets, tools.Minimal) {
		s.Toolsets = src.Toolsets // which has them too
	}
	if slices.Contains(src.Toolsets, "all") {
		s.Toolsets = tools.Toolsets()
	}
	return checkNames(src.Toolsets, slices.Concat(tools.Toolsets(), []string{tools.Minimal, "all"}), src.name("toolsets"))
}
