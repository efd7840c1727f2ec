package detect

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// grey fills what the picture leaves of the input, as it did in training.
const grey = 114

// input is a model's tensor: three planes of colour.
type input struct {
	data          []float32
	width, height int
	// megvii is YOLOX's way: BGR from 0 to 255, at the top left. Ultralytics' is RGB from 0 to 1, centred.
	megvii bool
}

// placement is where a picture lies in the input.
type placement struct {
	area  image.Rectangle
	scale float64
}

// tap is the two pixels between which a sample lies, and the second one's weight out of 256.
type tap struct {
	near, far int
	weight    uint32
}

func tapAt(i int, scale float64, size int) tap {
	at := min(max((float64(i)+0.5)/scale-0.5, 0), float64(size-1))
	return tap{int(at), min(int(at)+1, size-1), uint32((at - math.Floor(at)) * 256)}
}

// blend samples one channel, whose pixels are step bytes apart in the two rows.
func blend(upper, lower []byte, step int, x, y tap) uint8 {
	top := uint32(upper[x.near*step])*(256-x.weight) + uint32(upper[x.far*step])*x.weight
	bottom := uint32(lower[x.near*step])*(256-x.weight) + uint32(lower[x.far*step])*x.weight
	return uint8((top*(256-y.weight) + bottom*y.weight + 1<<15) >> 16)
}

// fit scales a picture into the input and keeps its shape. It reads only the pixels that it samples, so its
// cost does not grow with the picture.
func (in input) fit(picture image.Image) placement {
	size := picture.Bounds().Size()
	p := placement{scale: min(float64(in.width)/float64(size.X), float64(in.height)/float64(size.Y))}
	p.area.Max = image.Pt(max(1, int(float64(size.X)*p.scale+1e-6)), max(1, int(float64(size.Y)*p.scale+1e-6)))
	plane := in.width * in.height
	r, g, b, unit := in.data[2*plane:], in.data[plane:2*plane], in.data[:plane], float32(1)
	if !in.megvii {
		r, b, unit = b, r, 1.0/255
		p.area = p.area.Add(image.Pt(in.width, in.height).Sub(p.area.Max).Div(2))
	}
	in.data[0] = grey * unit
	for filled := 1; filled < len(in.data); filled *= 2 {
		copy(in.data[filled:], in.data[:filled])
	}
	columns := make([]tap, p.area.Dx())
	for x := range columns {
		columns[x] = tapAt(x, p.scale, size.X)
	}
	sample := sampler(picture, columns, unit)
	for y := range p.area.Dy() {
		at := (p.area.Min.Y+y)*in.width + p.area.Min.X
		sample(tapAt(y, p.scale, size.Y), r[at:], g[at:], b[at:])
	}
	return p
}

// sampler gives a function that fills one row.
func sampler(picture image.Image, columns []tap, unit float32) func(y tap, r, g, b []float32) {
	switch p := picture.(type) {
	case *image.YCbCr: // JPEG, whose colour is coarse already, and is not blended
		chroma := make([]int, len(columns))
		for i, x := range columns {
			chroma[i] = p.COffset(p.Rect.Min.X+x.near+int(x.weight>>7), p.Rect.Min.Y)
		}
		return func(y tap, r, g, b []float32) {
			upper, lower := p.Y[y.near*p.YStride:], p.Y[y.far*p.YStride:]
			row := p.COffset(p.Rect.Min.X, p.Rect.Min.Y+y.near+int(y.weight>>7))
			cb, cr := p.Cb[row:], p.Cr[row:]
			for i, x := range columns {
				red, green, blue := color.YCbCrToRGB(blend(upper, lower, 1, x, y), cb[chroma[i]], cr[chroma[i]])
				r[i], g[i], b[i] = float32(red)*unit, float32(green)*unit, float32(blue)*unit
			}
		}
	case *image.RGBA:
		return func(y tap, r, g, b []float32) {
			for channel, out := range [3][]float32{r, g, b} {
				upper, lower := p.Pix[y.near*p.Stride+channel:], p.Pix[y.far*p.Stride+channel:]
				for i, x := range columns {
					out[i] = float32(blend(upper, lower, 4, x, y)) * unit
				}
			}
		}
	}
	rgba := image.NewRGBA(picture.Bounds())
	draw.Draw(rgba, rgba.Rect, picture, rgba.Rect.Min, draw.Src)
	return sampler(rgba, columns, unit)
}
