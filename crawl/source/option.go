package source

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Option describes one setting.
type Option struct {
	// Name is the same as a flag, a form field and a JSON field.
	Name string
	Value
	// Usage is the flag's help. A word in backquotes names its argument.
	Usage string
	// Label, Hint and Example are for the console's form, which folds away the settings that are not Common.
	Label, Hint, Example string
	Common               bool
	// Local marks a setting that names a file or a folder on the server. Only a command may set or clear it.
	Local bool

	// check, if set, is given each of the setting's values.
	check func(string) error
	// keepsPages spares the source's pages a new reading when the setting changes.
	keepsPages bool
}

// Kind is the shape of a setting's value.
type Kind int

// The kinds of value.
const (
	Switch Kind = iota
	Text
	List
	Number
)

// Value reads and writes one field of a Config as text, which is how flags and forms carry it.
type Value struct {
	Kind Kind
	// Get returns nothing for a zero value.
	Get func(Config) []string
	// Set replaces the value or, for a List, adds to it. Empty text stands for zero.
	Set  func(c *Config, text string) error
	copy func(to, from *Config)
}

func listAt(field func(*Config) *[]string) Value {
	return Value{
		Kind: List,
		Get:  func(c Config) []string { return *field(&c) },
		Set: func(c *Config, text string) error {
			*field(c) = append(*field(c), text)
			return nil
		},
		copy: func(to, from *Config) { *field(to) = *field(from) },
	}
}

func textAt(field func(*Config) *string) Value {
	return scalarAt(Text, field, func(text string) (string, error) { return text, nil })
}

func switchAt(field func(*Config) *bool) Value {
	return scalarAt(Switch, field, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "t", "yes", "on", "1":
			return true, nil
		case "false", "f", "no", "off", "0", "":
			return false, nil
		}
		return false, errors.New("give true or false")
	})
}

func numberAt(field func(*Config) *int) Value {
	return scalarAt(Number, field, func(text string) (int, error) {
		n, err := strconv.Atoi(cmp.Or(text, "0"))
		if err != nil || n < 0 {
			return 0, errors.New("give a whole number in plain digits, such as 5000")
		}
		return n, nil
	})
}

func scalarAt[T comparable](kind Kind, field func(*Config) *T, parse func(string) (T, error)) Value {
	return Value{
		Kind: kind,
		Get: func(c Config) []string {
			var zero T
			if *field(&c) == zero {
				return nil
			}
			return []string{fmt.Sprint(*field(&c))}
		},
		Set: func(c *Config, text string) (err error) {
			*field(c), err = parse(text)
			return err
		},
		copy: func(to, from *Config) { *field(to) = *field(from) },
	}
}
