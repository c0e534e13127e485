package agent

import (
	"reflect"
	"testing"
)

// The verbs that only advise are handed nothing but a verb, so no method that publishes may be within its reach.
func TestWhatEveryVerbIsHandedCannotPublish(t *testing.T) {
	var reach func(from reflect.Type)
	seen := map[reflect.Type]bool{}
	reach = func(from reflect.Type) {
		if seen[from] {
			return
		}
		seen[from] = true
		for _, name := range []string{"Push", "CreatePull", "Deliver", "PutReadyLabel"} {
			if _, has := from.MethodByName(name); has {
				t.Errorf("every verb can call %s.%s", from, name)
			}
		}
		switch from.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			reach(from.Elem())
		case reflect.Struct:
			for field := range from.Fields() {
				reach(field.Type)
			}
		}
	}
	reach(reflect.TypeFor[verb]())
}
