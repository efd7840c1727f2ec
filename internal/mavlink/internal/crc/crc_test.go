package crc

import (
	"math/rand/v2"
	"testing"
)

func TestCheckValue(t *testing.T) {
	if got := Sum([]byte("123456789")); got != 0x6F91 {
		t.Errorf("got %#x; want CRC-16/MCRF4XX's check value 0x6f91", got)
	}
}

func TestSumEqualsOneByteAtATime(t *testing.T) {
	data := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	want := uint16(initial)
	for n, b := range data {
		if got := Sum(data[:n]); got != want {
			t.Fatalf("%d bytes: got %#x; want %#x", n, got, want)
		}
		want = Add(want, b)
	}
}

func TestReachesExactlyTheNextSums(t *testing.T) {
	const sum = 0x1234
	next := map[uint16]bool{}
	for b := range 256 {
		next[Add(sum, byte(b))] = true
	}
	for want := range 1 << 16 {
		if got := Reaches(sum, uint16(want)); got != next[uint16(want)] {
			t.Fatalf("Reaches(%#x, %#x) = %t", sum, want, got)
		}
	}
}
