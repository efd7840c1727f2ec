// Package crc computes MAVLink's checksum, CRC-16/MCRF4XX.
package crc

const (
	initial    = 0xFFFF
	polynomial = 0x8408 // 0x1021, reflected
)

// tables[k][b] is the effect of byte b followed by k more bytes, which lets
// Sum take eight bytes at a step.
var tables = makeTables()

func makeTables() (t [8][256]uint16) {
	for b := range 256 {
		sum := uint16(b)
		for range 8 {
			sum = sum>>1 ^ (sum&1)*polynomial
		}
		t[0][b] = sum
	}
	for k := 1; k < len(t); k++ {
		for b, sum := range &t[k-1] {
			t[k][b] = sum>>8 ^ t[0][byte(sum)]
		}
	}
	return t
}

// Sum returns the checksum of data.
func Sum(data []byte) uint16 {
	t := &tables
	sum := uint16(initial)
	for ; len(data) >= 8; data = data[8:] {
		sum = t[5][data[2]] ^ t[4][data[3]] ^ t[3][data[4]] ^ t[2][data[5]] ^ t[1][data[6]] ^ t[0][data[7]] ^
			t[7][data[0]^byte(sum)] ^ t[6][data[1]^byte(sum>>8)]
	}
	if len(data) >= 4 {
		sum = t[1][data[2]] ^ t[0][data[3]] ^ t[3][data[0]^byte(sum)] ^ t[2][data[1]^byte(sum>>8)]
		data = data[4:]
	}
	for _, b := range data {
		sum = Add(sum, b)
	}
	return sum
}

// Add extends a checksum by one byte.
func Add(sum uint16, b byte) uint16 { return sum>>8 ^ tables[0][byte(sum)^b] }

// Reaches reports whether some one byte extends sum to want. One checksum in
// 256 passes by chance.
func Reaches(sum, want uint16) bool {
	for _, step := range &tables[0] {
		if sum>>8^step == want {
			return true
		}
	}
	return false
}
