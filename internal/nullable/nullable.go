// Package nullable keeps an unknown value from appearing as a zero in JSON.
package nullable

// IfZero returns nil for the zero value, and otherwise a pointer to a copy.
func IfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// EmptyIfNil returns a list that JSON shows as [] when it is empty, since null means unknown.
func EmptyIfNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
