package app

import "mavgate/internal/tools"

func (k *Stack) openPerception(*tools.Options) error { return nil }
