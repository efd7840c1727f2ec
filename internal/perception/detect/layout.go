package detect

import (
	"fmt"
	"math"
	"slices"
)

// family is a way to lay out detections in a tensor.
type family string

const (
	// yoloX has a row for each cell: offsets and logarithms of sizes in strides, objectness, and the classes' scores.
	yoloX family = "YOLOX"
	// yolo5 has three rows for each cell: centre and size in pixels, objectness, and the scores.
	yolo5 family = "YOLOv5"
	// yolo8, which YOLO11 shares, has a column for each cell: centre and size in pixels, and the scores.
	yolo8 family = "YOLOv8"
	// endToEnd has a row for each object: two corners, a score and a class.
	endToEnd family = "end-to-end YOLO"
)

const (
	endToEndRows = 300
	// maxRawOffset is far above any offset in strides, and far below the centre of the last cell in pixels.
	maxRawOffset = 24
)

// cell is a square of the input, of which a YOLO model asks what is centred there.
type cell struct{ column, row, stride float32 }

type layout struct {
	family family
	// classes is 0 if the tensor does not tell.
	classes int
	cells   []cell
}

// candidate is a detection in the input's pixels.
type candidate struct {
	class                      int
	score, x, y, width, height float32 // x and y are the centre
}

// recognise tells the family from the output for a blank picture, and refuses what it would misread.
func recognise(out tensor, width, height int) (layout, error) {
	if len(out.shape) == 3 && out.shape[0] == 1 {
		rows, columns := int(out.shape[1]), int(out.shape[2])
		var cells []cell
		for _, stride := range []int{8, 16, 32, 64} {
			for i := range (width / stride) * (height / stride) {
				cells = append(cells, cell{float32(i % (width / stride)), float32(i / (width / stride)), float32(stride)})
			}
			switch n := len(cells); {
			case stride < 32 || n == 0:
			case rows == n && columns > 5 && out.data[(n-1)*columns] < maxRawOffset:
				return layout{yoloX, columns - 5, cells}, nil
			case rows == 3*n && columns > 5:
				return layout{yolo5, columns - 5, nil}, nil
			case columns == n && rows > 4:
				return layout{yolo8, rows - 4, nil}, nil
			}
		}
		if rows == endToEndRows && columns == 6 {
			return layout{family: endToEnd}, nil
		}
	}
	return layout{}, fmt.Errorf("its output has the shape %v, which for a %dx%d picture is not that of YOLOX, YOLOv5, YOLOv8 or YOLO11; "+
		"export a detection model for one picture at a time, with the exporter's defaults", out.shape, width, height)
}

// read gives the best class of each row or column that reaches the least score.
func (l layout) read(data []float32, least float32) (found []candidate) {
	switch l.family {
	case yolo8:
		return l.readColumns(data, least)
	case endToEnd:
		for r := range slices.Chunk(data, 6) {
			if r[4] >= least {
				found = append(found, candidate{int(r[5]), r[4], (r[0] + r[2]) / 2, (r[1] + r[3]) / 2, r[2] - r[0], r[3] - r[1]})
			}
		}
	default:
		for i, size := 0, 5+l.classes; i*size < len(data); i++ {
			r := data[i*size:][:size]
			if r[4] < least {
				continue
			}
			best := slices.Max(r[5:])
			c := candidate{slices.Index(r[5:], best), r[4] * best, r[0], r[1], r[2], r[3]}
			if l.family == yoloX {
				at := l.cells[i]
				c.x, c.y, c.width, c.height = (c.x+at.column)*at.stride, (c.y+at.row)*at.stride, exp(c.width)*at.stride, exp(c.height)*at.stride
			}
			if c.score >= least {
				found = append(found, c)
			}
		}
	}
	return found
}

func (l layout) readColumns(data []float32, least float32) (found []candidate) {
	n := len(data) / (4 + l.classes)
	place := make([]int, n) // in found, from 1
	for class := range l.classes {
		for i, score := range data[(4+class)*n:][:n] {
			if !(score >= least) { // negated, so NaN is passed over
				continue
			}
			if place[i] == 0 {
				found = append(found, candidate{x: data[i], y: data[n+i], width: data[2*n+i], height: data[3*n+i]})
				place[i] = len(found)
			}
			if c := &found[place[i]-1]; score > c.score {
				c.class, c.score = class, score
			}
		}
	}
	return found
}

func exp(v float32) float32 { return float32(math.Exp(float64(v))) }
