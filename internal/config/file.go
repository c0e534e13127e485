package config

import (
	"errors"
	"io"
	"io/fs"
)

// File is the config of a checkout.
type File struct {
	Config
	Content  []byte // nil if there is no file
	Warnings []Problem
}

// Read reads the config of a checkout. No file means the defaults.
// A config with mistakes gives an *InvalidError, with its warnings; any other error is a failed read.
func Read(checkout fs.FS) (File, error) {
	opened, err := checkout.Open(Path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{Config: Default()}, nil
	} else if err != nil {
		return File{}, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, MaxBytes+1)) // Enough for Parse to tell that it is too long.
	if err != nil {
		return File{}, err
	}
	config, warnings, err := ParseBeside(content, func(path string) bool {
		_, err := fs.Stat(checkout, path)
		return err == nil
	})
	return File{config, content, warnings}, err
}
