package lifetime

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPauseEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		began := time.Now()
		if first, second := Pause(ctx, 2*time.Second), Pause(ctx, 2*time.Second); !first || second || time.Since(began) != 3*time.Second {
			t.Errorf("got %t and %t after %s; want true and false after 3s", first, second, time.Since(began))
		}
	})
}

func TestClosersRunOnceAndBackwards(t *testing.T) {
	var order string
	closer := func(name string) func() error {
		return func() error { order += name; return errors.New(name) }
	}
	c := Closers{closer("a"), closer("b")}
	if first, second := c.Close(), c.Close(); order != "ba" || first.Error() != "b\na" || second != nil {
		t.Errorf("ran %q, and got %v and %v", order, first, second)
	}
}
