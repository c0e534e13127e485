package config

// Security says who may run what.
type Security struct{}
