package ardupilot

import (
	"encoding/binary"
	"math"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// PackedParams is @PARAM/param.pck: each parameter's exact value, with its name cut to what differs from the one before.
func PackedParams(b *onboard.Board, _ string) []byte {
	const magic, block = 0x671b, 239
	le, count := binary.LittleEndian, uint16(len(b.Params.Table))
	data, last := le.AppendUint16(le.AppendUint16(le.AppendUint16(nil, magic), count), count), ""
	for i, d := range b.Params.Table {
		stored := b.Params.Stored(onboard.Param(i))
		kind, value := byte(4), le.AppendUint32(nil, math.Float32bits(float32(stored)))
		if size := map[uint8]int{mav.MAV_PARAM_TYPE_INT8: 1, mav.MAV_PARAM_TYPE_INT16: 2, mav.MAV_PARAM_TYPE_INT32: 4}[d.Type]; size > 0 {
			kind, value = byte(min(size, 3)), le.AppendUint32(nil, uint32(int32(stored)))[:size]
		}
		shared := 0
		for shared < min(len(last), len(d.Name)-1) && last[shared] == d.Name[shared] {
			shared++
		}
		own := d.Name[shared:]
		// Zeros in front keep the value from lying across two blocks.
		if room := block - (len(data)+2+len(own))%block; room < len(value) {
			data = append(data, make([]byte, room)...)
		}
		data = append(append(append(data, kind, byte(shared|(len(own)-1)<<4)), own...), value...)
		last = d.Name
	}
	return data
}
