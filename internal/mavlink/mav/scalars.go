package mav

import (
	"encoding/binary"
	"math"
)

// The generated code reads and writes numbers through these.

var le = binary.LittleEndian

func readInt8(b []byte) int8       { return int8(b[0]) }
func readInt16(b []byte) int16     { return int16(le.Uint16(b)) }
func readInt32(b []byte) int32     { return int32(le.Uint32(b)) }
func readInt64(b []byte) int64     { return int64(le.Uint64(b)) }
func readUint16(b []byte) uint16   { return le.Uint16(b) }
func readUint32(b []byte) uint32   { return le.Uint32(b) }
func readUint64(b []byte) uint64   { return le.Uint64(b) }
func readFloat32(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }
func readFloat64(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) }

func appendInt8(b []byte, v int8) []byte       { return append(b, byte(v)) }
func appendInt16(b []byte, v int16) []byte     { return le.AppendUint16(b, uint16(v)) }
func appendInt32(b []byte, v int32) []byte     { return le.AppendUint32(b, uint32(v)) }
func appendInt64(b []byte, v int64) []byte     { return le.AppendUint64(b, uint64(v)) }
func appendUint16(b []byte, v uint16) []byte   { return le.AppendUint16(b, v) }
func appendUint32(b []byte, v uint32) []byte   { return le.AppendUint32(b, v) }
func appendUint64(b []byte, v uint64) []byte   { return le.AppendUint64(b, v) }
func appendFloat32(b []byte, v float32) []byte { return le.AppendUint32(b, math.Float32bits(v)) }
func appendFloat64(b []byte, v float64) []byte { return le.AppendUint64(b, math.Float64bits(v)) }
