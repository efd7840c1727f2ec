package app

func (d *daemon) joinCluster() error { return nil }
