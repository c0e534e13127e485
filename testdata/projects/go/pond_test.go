package pond

import "testing"

func TestLegs(t *testing.T) {
	if got := Legs(3); got != 6 {
		t.Errorf("got %d, want 6", got)
	}
}
