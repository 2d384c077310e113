package config

// Alerts says who is told of troubles.
type Alerts struct{}

func defaultAlerts() Alerts { return Alerts{} }

func (Alerts) validate() error { return nil }
