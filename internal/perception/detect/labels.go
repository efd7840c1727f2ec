package detect

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"mavgate/internal/textfile"
)

const (
	maxLabelFileBytes = 256 << 10
	maxLabelBytes     = 64
)

// coco is the 80 classes of the COCO data set, in the order of the models that are trained on it.
const coco = "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,stop sign,parking meter,bench," +
	"bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard," +
	"sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl," +
	"banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,potted plant,bed,dining table,toilet,tv," +
	"laptop,mouse,remote,keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear," +
	"hair drier,toothbrush"

// ReadLabels reads a model's class names, one to a line, each with or without its number from 0.
func ReadLabels(path string) (labels []string, err error) {
	data, err := textfile.ReadFile(path, maxLabelFileBytes)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	numbered := regexp.MustCompile(`^(\d+)[\s:,;]+(\S.*)$`)
	for i, line := range strings.Split(text, "\n") {
		if line = strings.Trim(plain(line), ",; "); line == "" || line[0] == '#' || line == "names:" {
			continue
		}
		if m := numbered.FindStringSubmatch(line); m != nil {
			if line = m[2]; m[1] != strconv.Itoa(len(labels)) {
				return nil, fmt.Errorf("line %d has the number %.9s, and is class %d; list every class in order, from 0", i+1, m[1], len(labels))
			}
		}
		if line = strings.Trim(line, `"' `); !isLabel(line) {
			return nil, fmt.Errorf("line %d: %s is no label; write one name of at most %d bytes on each line", i+1, textfile.Quote(line), maxLabelBytes)
		}
		labels = append(labels, line)
	}
	if labels == nil {
		return nil, errors.New("it names no class; write one name on each line")
	}
	return labels, nil
}

func isLabel(text string) bool {
	return text != "" && len(text) <= maxLabelBytes && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

// ownLabels reads the names that Ultralytics stores in a model, as Python prints them: {0: 'person', 1: "men's hat"}.
func ownLabels(names string) (labels []string) {
	for i, m := range regexp.MustCompile(`(\d+): (?:'([^']*)'|"([^"]*)")`).FindAllStringSubmatch(names, -1) {
		label := plain(m[2] + m[3])
		if m[1] != strconv.Itoa(i) || !isLabel(label) {
			return nil
		}
		labels = append(labels, label)
	}
	return labels
}
