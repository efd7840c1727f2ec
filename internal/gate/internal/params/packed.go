package params

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// PackedPath is the file in which ArduPilot serves its parameters over FTP: exact, and in a third of the bytes.
const PackedPath = "@PARAM/param.pck"

// MaxPacked is the size of the longest list with the longest entries.
const MaxPacked = most * 32

var packedTypes = map[byte]struct {
	code uint8
	size int
}{1: {mav.MAV_PARAM_TYPE_INT8, 1}, 2: {mav.MAV_PARAM_TYPE_INT16, 2}, 3: {mav.MAV_PARAM_TYPE_INT32, 4}, 4: {mav.MAV_PARAM_TYPE_REAL32, 4}}

// Unpack reads that file: a header, and then for each parameter its type, how its name differs from the last, and its value.
func Unpack(data []byte) ([]state.ListedParameter, error) {
	const magic, headerLen = 0x671b, 6
	if len(data) < headerLen || binary.LittleEndian.Uint16(data) != magic {
		return nil, errors.New("it is not a packed list of parameters")
	}
	total := int(binary.LittleEndian.Uint16(data[4:]))
	var (
		list  []state.ListedParameter
		name  []byte
		names = map[string]bool{}
	)
	for data = data[headerLen:]; ; {
		if data = bytes.TrimLeft(data, "\x00"); len(data) == 0 { // padding keeps a value within one block
			break
		}
		kind, known := packedTypes[data[0]]
		if !known || len(data) < 2 {
			return nil, fmt.Errorf("entry %d is damaged", len(list)+1)
		}
		shared, own := int(data[1]&0xf), int(data[1]>>4)+1
		m := mav.ParamValue{ParamType: kind.code}
		if data = data[2:]; shared > len(name) || shared+own > len(m.ParamId) || len(data) < own+kind.size {
			return nil, fmt.Errorf("entry %d is damaged", len(list)+1)
		}
		var value [4]byte
		name = append(name[:shared], data[:own]...)
		copy(value[:], data[own:own+kind.size])
		copy(m.ParamId[:], name)
		m.ParamValue, data = math.Float32frombits(binary.LittleEndian.Uint32(value[:])), data[own+kind.size:]
		list, names[string(name)] = append(list, state.ListedParameter{Parameter: exchange.Bytewise.Decode(m)}), true
	}
	if total == 0 || len(list) != total || len(names) != total {
		return nil, fmt.Errorf("it holds %d parameters of %d", len(names), total)
	}
	return list, nil
}
