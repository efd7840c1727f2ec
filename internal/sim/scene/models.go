package scene

import "strings"

type rgb struct{ r, g, b uint8 }

// painted stands for the object's own colour.
var painted = rgb{}

var (
	skin  = rgb{224, 172, 138}
	hair  = rgb{60, 40, 28}
	denim = rgb{44, 52, 78}
	glass = rgb{38, 54, 70}
	tyre  = rgb{24, 24, 26}
	iron  = rgb{58, 60, 64}
	steel = rgb{176, 180, 186}
	lamp  = rgb{255, 248, 214}
)

var palette = [...]struct {
	name  string
	color rgb
}{
	{"red", rgb{204, 32, 32}}, {"orange", rgb{236, 128, 24}}, {"yellow", rgb{236, 196, 32}}, {"green", rgb{24, 132, 72}},
	{"blue", rgb{40, 92, 208}}, {"brown", rgb{150, 98, 52}}, {"white", rgb{238, 238, 238}}, {"grey", rgb{136, 138, 142}}, {"black", rgb{30, 30, 32}},
}

func colorNamed(name string) (rgb, bool) {
	for _, p := range palette {
		if p.name == name || name == "gray" && p.name == "grey" {
			return p.color, true
		}
	}
	return steel, false
}

func colorNames() string {
	var names []string
	for _, p := range palette {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

// model is a class at its usual length, width and height, which its parts fill.
type model struct {
	size  vec
	paint string
	parts []part
}

func modelOf(label string) *model {
	switch label {
	case Person:
		return &person
	case Car:
		return &car
	case Bench:
		return &bench
	case TrafficLight:
		return &trafficLight
	case FireHydrant:
		return &fireHydrant
	}
	return &crate
}

var crate = model{vec{1, 1, 1}, "grey", []part{{box, vec{0, 0, 0.5}, vec{0.5, 0.5, 0.5}, painted}}}

var person = model{vec{0.3, 0.6, 1.75}, "blue", []part{
	{post, vec{0, 0.1, 0.43}, vec{0.09, 0.09, 0.43}, denim}, {post, vec{0, -0.1, 0.43}, vec{0.09, 0.09, 0.43}, denim},
	{post, vec{0, 0, 1.16}, vec{0.15, 0.21, 0.31}, painted},
	{post, vec{0, 0.245, 1.16}, vec{0.055, 0.055, 0.29}, painted}, {post, vec{0, -0.245, 1.16}, vec{0.055, 0.055, 0.29}, painted},
	{ball, vec{0, 0.245, 0.82}, vec{0.05, 0.05, 0.07}, skin}, {ball, vec{0, -0.245, 0.82}, vec{0.05, 0.05, 0.07}, skin},
	{ball, vec{0.01, 0, 1.6}, vec{0.11, 0.1, 0.14}, skin}, {ball, vec{-0.02, 0, 1.66}, vec{0.11, 0.105, 0.09}, hair},
}}

var car = model{vec{4.4, 1.8, 1.45}, "red", []part{
	{box, vec{0, 0, 0.58}, vec{2.18, 0.87, 0.32}, painted},
	{box, vec{-0.2, 0, 1.14}, vec{1.1, 0.77, 0.24}, glass}, {box, vec{-0.25, 0, 1.415}, vec{0.95, 0.78, 0.035}, painted},
	{box, vec{-0.2, 0, 1.14}, vec{0.06, 0.78, 0.24}, painted},
	{axle, vec{1.38, 0, 0.34}, vec{0.34, 0.89, 0.34}, tyre}, {axle, vec{-1.38, 0, 0.34}, vec{0.34, 0.89, 0.34}, tyre},
	{axle, vec{1.38, 0, 0.34}, vec{0.18, 0.9, 0.18}, steel}, {axle, vec{-1.38, 0, 0.34}, vec{0.18, 0.9, 0.18}, steel},
	{box, vec{2.17, 0.6, 0.72}, vec{0.03, 0.2, 0.08}, lamp}, {box, vec{2.17, -0.6, 0.72}, vec{0.03, 0.2, 0.08}, lamp},
	{box, vec{0, 0, 0.36}, vec{2.2, 0.8, 0.08}, iron},
}}

var bench = model{vec{1.8, 0.6, 0.9}, "brown", []part{
	{box, vec{0, -0.02, 0.44}, vec{0.9, 0.28, 0.03}, painted},
	{box, vec{0, 0.27, 0.62}, vec{0.9, 0.03, 0.07}, painted}, {box, vec{0, 0.27, 0.82}, vec{0.9, 0.03, 0.08}, painted},
	{box, vec{0.78, -0.24, 0.21}, vec{0.04, 0.04, 0.21}, iron}, {box, vec{-0.78, -0.24, 0.21}, vec{0.04, 0.04, 0.21}, iron},
	{box, vec{0.78, 0.26, 0.42}, vec{0.04, 0.035, 0.42}, iron}, {box, vec{-0.78, 0.26, 0.42}, vec{0.04, 0.035, 0.42}, iron},
}}

var trafficLight = model{vec{0.4, 0.44, 3.2}, "black", []part{
	{post, vec{0, 0, 0.1}, vec{0.16, 0.16, 0.1}, iron}, {post, vec{0, 0, 1.05}, vec{0.07, 0.07, 1.05}, steel},
	{box, vec{0, 0, 2.62}, vec{0.14, 0.22, 0.58}, painted},
	{ball, vec{0, 0, 2.98}, vec{0.2, 0.19, 0.19}, rgb{255, 40, 30}}, {ball, vec{0, 0, 2.62}, vec{0.2, 0.19, 0.19}, rgb{255, 190, 20}},
	{ball, vec{0, 0, 2.26}, vec{0.2, 0.19, 0.19}, rgb{30, 230, 90}},
}}

var fireHydrant = model{vec{0.5, 0.36, 0.85}, "red", []part{
	{post, vec{0, 0, 0.04}, vec{0.18, 0.18, 0.04}, painted}, {post, vec{0, 0, 0.33}, vec{0.13, 0.13, 0.33}, painted},
	{post, vec{0, 0, 0.63}, vec{0.18, 0.18, 0.03}, painted}, {ball, vec{0, 0, 0.66}, vec{0.14, 0.14, 0.14}, painted},
	{post, vec{0, 0, 0.81}, vec{0.04, 0.04, 0.04}, steel},
	{box, vec{0, 0, 0.46}, vec{0.25, 0.055, 0.055}, painted}, {axle, vec{0, 0, 0.42}, vec{0.08, 0.18, 0.08}, steel},
}}
