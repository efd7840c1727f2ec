package card

import (
	"encoding/binary"
	"math"

	"mavgate/internal/sim/onboard"
)

// The logs are real DataFlash and ULog, with one kind of record: the time and the height.

const dataFlashHeight = 1

func logHeader(d Dialect, b *onboard.Board) []byte {
	if d == ArduPilot {
		const format, formatLen, heightLen = 0x80, 89, 15
		return append(dataFlashFormat(format, formatLen, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns"),
			dataFlashFormat(dataFlashHeight, heightLen, "HGT", "Qf", "TimeUS,Height")...)
	}
	header := binary.LittleEndian.AppendUint64([]byte("ULog\x01\x12\x35\x01"), uint64(b.Now.Microseconds()))
	header = appendULog(header, 'B', make([]byte, 40))
	header = appendULog(header, 'F', []byte("height:uint64_t timestamp;float height;"))
	return appendULog(header, 'A', []byte("\x00\x00\x00height"))
}

func dataFlashFormat(kind, length byte, name, format, columns string) []byte {
	record := append([]byte{0xA3, 0x95, 0x80, kind, length}, make([]byte, 4+16+64)...)
	copy(record[5:], name)
	copy(record[9:], format)
	copy(record[25:], columns)
	return record
}

func appendULog(to []byte, kind byte, body []byte) []byte {
	return append(append(binary.LittleEndian.AppendUint16(to, uint16(len(body))), kind), body...)
}

func appendRecord(to []byte, d Dialect, b *onboard.Board) []byte {
	const uLogLen = 14
	if d == PX4 {
		to = append(to, uLogLen, 0, 'D', 0, 0)
	} else {
		to = append(to, 0xA3, 0x95, dataFlashHeight)
	}
	to = binary.LittleEndian.AppendUint64(to, uint64(b.Now.Microseconds()))
	return binary.LittleEndian.AppendUint32(to, math.Float32bits(float32(b.Height())))
}
