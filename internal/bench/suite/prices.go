package suite

import (
	"cmp"
	"reflect"
	"slices"

	"mavgate/internal/llm"
	"mavgate/internal/textfile"
)

// Prices is a price file.
type Prices struct {
	Currency string  `json:"currency"`
	Models   []Price `json:"models" is:"required"`
}

// Price is for a million tokens. Cached and CacheWritten are Input unless given.
type Price struct {
	Model        string   `json:"model" is:"required"`
	Input        float64  `json:"input" is:"required,min=0"`
	Output       float64  `json:"output" is:"required,min=0"`
	Cached       *float64 `json:"cached" is:"min=0"`
	CacheWritten *float64 `json:"cache_written" is:"min=0"`
}

// ReadPrices reads a file that must price each of the models.
func ReadPrices(path string, models []string) (*Prices, error) {
	p := &Prices{}
	return p, readJSON(path, func(root *textfile.Value) error {
		if err := checkVersion(root); err != nil {
			return err
		}
		if err := (decoder{}).object(root, reflect.ValueOf(p).Elem(), "version"); err != nil {
			return err
		}
		p.Currency = cmp.Or(p.Currency, "USD")
		list := root.Get("models")
		for i, price := range p.Models {
			if p.index(price.Model) != i {
				return (decoder{}).forFirmware(list).Members[i].Errorf("%s is priced twice; remove one", textfile.Quote(price.Model))
			}
		}
		for _, model := range models {
			if p.index(model) < 0 {
				return list.Errorf("there is no price for %s; add one, or leave out the file", textfile.Quote(model))
			}
		}
		return nil
	})
}

func (p *Prices) index(model string) int {
	return slices.IndexFunc(p.Models, func(price Price) bool { return price.Model == model })
}

// Cost is nil where there is no price.
func (p *Prices) Cost(model string, u llm.Usage) *float64 {
	if p == nil || p.index(model) < 0 {
		return nil
	}
	price := p.Models[p.index(model)]
	return new((float64(u.Input-u.Cached-u.CacheWritten)*price.Input + float64(u.Cached)*valueOr(price.Cached, price.Input) +
		float64(u.CacheWritten)*valueOr(price.CacheWritten, price.Input) + float64(u.Output)*price.Output) / 1e6)
}
