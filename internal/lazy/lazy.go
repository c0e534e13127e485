// Package lazy puts off work until its result is first used. Every step starts the whole program, and needs little of it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp stands in for regexp.MustCompile in a package's variables.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Remember asks once for each key, and keeps the answer or the failure. It is safe for concurrent use.
func Remember[T any](answers *sync.Map, key string, ask func() (T, error)) (T, error) {
	stored, _ := answers.LoadOrStore(key, sync.OnceValues(ask))
	answer, _ := stored.(func() (T, error))
	return answer()
}
