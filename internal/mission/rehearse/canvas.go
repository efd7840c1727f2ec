package rehearse

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

// The size of a character, in pixels.
const letterWidth, letterHeight = 8, 14

// pixel is a place in the picture; y runs down.
type pixel struct{ x, y float64 }

func (p pixel) moved(x, y float64) pixel { return pixel{p.x + x, p.y + y} }
func (p pixel) from(q pixel) float64     { return math.Hypot(p.x-q.x, p.y-q.y) }

// canvas is a picture, or a part of one that nothing is drawn outside of.
type canvas struct {
	*image.RGBA
	// shades is how many steps an edge is smoothed in. Few colours make a small file.
	shades float64
}

func (c canvas) part(r image.Rectangle) canvas { return canvas{c.SubImage(r).(*image.RGBA), c.shades} }

func (c canvas) box(r image.Rectangle, ink color.RGBA) {
	draw.Draw(c.RGBA, r, image.NewUniform(ink), image.Point{}, draw.Src)
}

func (c canvas) blend(x, y int, ink color.RGBA, cover float64) {
	if cover = math.Round(min(cover, 1)*c.shades) / c.shades; cover <= 0 || !image.Pt(x, y).In(c.Rect) {
		return
	}
	rgb := c.Pix[c.PixOffset(x, y):]
	for i, v := range [3]uint8{ink.R, ink.G, ink.B} {
		rgb[i] = uint8(float64(rgb[i]) + (float64(v)-float64(rgb[i]))*cover)
	}
}

// line has round ends, so one of no length is a dot. Its cost is bounded by the canvas, however long it is.
func (c canvas) line(a, b pixel, width float64, ink color.RGBA) {
	reach, dx, dy := width/2+0.5, b.x-a.x, b.y-a.y
	length2 := max(dx*dx+dy*dy, 1e-9)
	top, bottom := c.span(min(a.y, b.y)-reach, max(a.y, b.y)+reach, c.Rect.Min.Y, c.Rect.Max.Y)
	for y := top; y < bottom; y++ {
		py, t0, t1 := float64(y)+0.5-a.y, 0.0, 1.0
		if dy != 0 {
			t0, t1 = min(max((py-reach)/dy, 0), 1), min(max((py+reach)/dy, 0), 1)
		}
		left, right := c.span(a.x+min(t0*dx, t1*dx)-reach, a.x+max(t0*dx, t1*dx)+reach, c.Rect.Min.X, c.Rect.Max.X)
		for x := left; x < right; x++ {
			px := float64(x) + 0.5 - a.x
			t := min(max((px*dx+py*dy)/length2, 0), 1)
			c.blend(x, y, ink, reach-math.Sqrt((px-t*dx)*(px-t*dx)+(py-t*dy)*(py-t*dy)))
		}
	}
}

// span is the pixels from lo to hi that lie between first and end.
func (canvas) span(lo, hi float64, first, end int) (int, int) {
	if !(lo <= hi) {
		return 0, 0
	}
	clamp := func(v float64) int { return int(min(max(math.Round(v), float64(first)), float64(end))) }
	return clamp(lo), clamp(hi)
}

// path leaves out steps too short to see.
func (c canvas) path(points []pixel, width float64, ink color.RGBA) {
	for from, i := 0, 1; i < len(points); i++ {
		if points[i].from(points[from]) >= 2 || i == len(points)-1 {
			c.line(points[from], points[i], width, ink)
			from = i
		}
	}
}

// fill paints the inside of a ring, or its outside.
func (c canvas) fill(ring []pixel, outside bool, ink color.RGBA) {
	rows := make([][]float64, c.Rect.Dy())
	for i, p := range ring {
		q := ring[(i+1)%len(ring)]
		top, bottom := c.span(min(p.y, q.y), max(p.y, q.y), c.Rect.Min.Y, c.Rect.Max.Y)
		for y := top; y < bottom; y++ {
			rows[y-c.Rect.Min.Y] = append(rows[y-c.Rect.Min.Y], p.x+(q.x-p.x)*(float64(y)+0.5-p.y)/(q.y-p.y))
		}
	}
	for i, edges := range rows {
		if outside {
			edges = append(edges, math.Inf(-1), math.Inf(1))
		}
		slices.Sort(edges)
		for ; len(edges) >= 2; edges = edges[2:] {
			left, right := c.span(edges[0], edges[1], c.Rect.Min.X, c.Rect.Max.X)
			c.box(image.Rect(left, c.Rect.Min.Y+i, right, c.Rect.Min.Y+i+1), ink)
		}
	}
}

// textBox is what text covers when its top left corner is at p.
func textBox(p pixel, text string) image.Rectangle {
	return image.Rect(0, 0, letterWidth*len([]rune(text)), letterHeight).Add(image.Pt(int(p.x), int(p.y)))
}

func (c canvas) text(p pixel, text string, ink color.RGBA) {
	const baseline = 11
	box := textBox(p, text)
	mask := image.NewAlpha(box.Inset(-3))
	(&font.Drawer{Dst: mask, Src: image.Opaque, Face: inconsolata.Regular8x16, Dot: fixed.P(box.Min.X, box.Min.Y+baseline)}).DrawString(text)
	for i, cover := range mask.Pix {
		c.blend(mask.Rect.Min.X+i%mask.Stride, mask.Rect.Min.Y+i/mask.Stride, ink, float64(cover)/200)
	}
}

// encode makes a PNG of the given colours and the first others that it meets, from every step-th pixel.
func (c canvas) encode(inks color.Palette, step int) []byte {
	out := image.NewPaletted(image.Rect(0, 0, c.Rect.Dx()/step, c.Rect.Dy()/step), slices.Clone(inks))
	known := map[color.RGBA]uint8{}
	var last color.RGBA
	var index uint8
	for i := range out.Pix {
		if ink := c.RGBAAt(i%out.Stride*step, i/out.Stride*step); ink != last {
			var ok bool
			if index, ok = known[ink]; !ok {
				if !near(out.Palette.Convert(ink).(color.RGBA), ink) && len(out.Palette) < 256 {
					out.Palette = append(out.Palette, ink)
				}
				index = uint8(out.Palette.Index(ink))
				known[ink] = index
			}
			last = ink
		}
		out.Pix[i] = index
	}
	var file bytes.Buffer
	_ = png.Encode(&file, out) // only its writer can fail
	return file.Bytes()
}

func near(a, b color.RGBA) bool {
	apart := func(u, v uint8) uint8 { return max(u, v) - min(u, v) }
	return max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B)) < 20
}
