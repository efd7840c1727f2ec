package transport

import (
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const faultyFrames = 2000

// exchange sends numbered frames each way, a millisecond apart, and returns
// what arrived with the ground's view of it.
func exchange(t *testing.T, f Faults) (down, up []uint32, s Stats) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ground, air := openPipe(t, Options{Faults: f})
		for n := range uint32(faultyFrames) {
			send(t, air, n)
			send(t, ground, n)
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Second)
		down, up, s = numbers(arrived(ground)), numbers(arrived(air)), ground.Stats()
	})
	return down, up, s
}

func TestLossIsSeededAndMeasured(t *testing.T) {
	down, up, s := exchange(t, Faults{Loss: 0.3, Seed: 7})
	for _, got := range [][]uint32{down, up} {
		if share := float64(len(got)) / faultyFrames; math.Abs(share-0.7) > 0.04 {
			t.Errorf("%.2f of the frames arrived; want 0.7", share)
		}
	}
	if gaps := int(down[len(down)-1]-down[0]) + 1 - len(down); int(s.Lost) != gaps || math.Abs(s.LossPercent-30) > 4 {
		t.Errorf("%d were lost, and the link says %+v", gaps, s)
	}
	same, _, _ := exchange(t, Faults{Loss: 0.3, Seed: 7})
	other, _, _ := exchange(t, Faults{Loss: 0.3, Seed: 8})
	if !slices.Equal(down, same) || slices.Equal(down, other) || slices.Equal(down, up) {
		t.Error("the losses must depend on the seed and the direction, and on nothing else")
	}
}

func TestDuplicatesAndReorderingAreNotLoss(t *testing.T) {
	down, up, s := exchange(t, Faults{Duplicate: 0.2, Reorder: 0.2, Jitter: 20 * time.Millisecond, Seed: 1})
	for _, got := range [][]uint32{down, up} {
		distinct := len(slices.Compact(slices.Sorted(slices.Values(got))))
		if slices.IsSorted(got) || len(got) < faultyFrames*1.15 || distinct != faultyFrames {
			t.Errorf("%d frames arrived, %d of them distinct; in order: %t", len(got), distinct, slices.IsSorted(got))
		}
	}
	if s.Lost != 0 || s.LossPercent != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestDelayJitterAndCut(t *testing.T) {
	if down, _, _ := exchange(t, Faults{Jitter: 100 * time.Millisecond}); len(down) != faultyFrames || !slices.IsSorted(down) {
		t.Error("jitter lost or reordered frames")
	}
	synctest.Test(t, func(t *testing.T) {
		ground, air := openPipe(t, Options{Faults: Faults{Loss: 1}})
		send(t, ground, 99)
		const delay = 300 * time.Millisecond
		for _, c := range []struct {
			faults      Faults
			least, most time.Duration
		}{
			{Faults{Delay: delay}, delay, delay},
			{Faults{Delay: delay, Jitter: delay}, delay + 1, 2 * delay},
			{Faults{Reorder: 1}, maxHold, maxHold},
			{Faults{}, 0, 0},
		} {
			ground.SetFaults(c.faults)
			start := time.Now()
			send(t, ground, 1)
			expect(t, air, 1)
			if took := time.Since(start); took < c.least || took > c.most {
				t.Errorf("%+v: took %s", c.faults, took)
			}
		}
	})
}

func TestARadioCarriesItsCapacityAndDropsTheRest(t *testing.T) {
	const (
		rate, buffer = 5760, 1000
		flood        = 2 * time.Second
	)
	for _, loss := range []float64{0, 0.25} {
		synctest.Test(t, func(t *testing.T) {
			ground, air := openPipe(t, Options{Faults: Faults{BytesPerSecond: rate, BufferBytes: buffer, Loss: loss}})
			for start := time.Now(); time.Since(start) < flood; time.Sleep(time.Millisecond) {
				send(t, air, 1<<30)
				send(t, ground, 1<<30)
			}
			time.Sleep(time.Minute)
			// What is lost has had its time on the air.
			want := (rate*flood.Seconds() + buffer) * (1 - loss)
			for _, end := range []*Link{ground, air} {
				carried := 0
				for _, f := range arrived(end) {
					carried += len(f.Raw)
				}
				if math.Abs(float64(carried)/want-1) > 0.01+loss/4 {
					t.Errorf("at a loss of %g, %d bytes arrived; want %.0f", loss, carried, want)
				}
			}
		})
	}
}

func TestAnIdleRadioSavesNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, air := openPipe(t, Options{Faults: Faults{BytesPerSecond: 1000, Delay: time.Second}})
		time.Sleep(time.Hour)
		start := time.Now()
		send(t, ground, 1)
		f := <-air.Frames()
		if took, want := time.Since(start), time.Second+time.Duration(len(f.Raw))*time.Millisecond; took != want {
			t.Errorf("the frame took %s; want %s", took, want)
		}
	})
}
