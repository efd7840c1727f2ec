package detect

import (
	"encoding/binary"
	"strings"
	"testing"
)

// message writes protocol buffer fields, each given as its number and its value.
func message(fields ...any) (out string) {
	for i := 0; i < len(fields); i += 2 {
		key := uint64(fields[i].(int)) << 3
		if text, ok := fields[i+1].(string); ok {
			out += string(binary.AppendUvarint(binary.AppendUvarint(nil, key|2), uint64(len(text)))) + text
		} else {
			out += string(binary.AppendUvarint(binary.AppendUvarint(nil, key), uint64(fields[i+1].(int))))
		}
	}
	return out
}

// constantModel writes an ONNX model that gives out for any picture. The field numbers are those of onnx.proto.
func constantModel(t *testing.T, inputShape []int64, out tensor, names string) string {
	valueInfo := func(name string, shape []int64) string {
		var dims strings.Builder
		for _, n := range shape {
			dims.WriteString(message(1, map[bool]string{true: message(1, int(n)), false: ""}[n > 0]))
		}
		return message(1, name, 2, message(1, message(1, float32Type, 2, dims.String())))
	}
	data, _ := binary.Append(nil, binary.LittleEndian, out.data)
	var constant strings.Builder
	constant.WriteString(message(2, float32Type, 8, "constant", 9, string(data)))
	for _, n := range out.shape {
		constant.WriteString(message(1, int(n)))
	}
	graph := message(1, message(1, "constant", 2, "output0", 4, "Identity"), 2, "graph", 5, constant.String(), 11, valueInfo("images", inputShape), 12, valueInfo("output0", out.shape))
	return save(t, "model.onnx", message(1, 7, 7, graph, 8, message(2, 13), 14, message(1, "names", 2, names)))
}
