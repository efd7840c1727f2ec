package proofs

import (
	"encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"mavgate/internal/flighttest"
	"mavgate/internal/tools"
)

var outputSchemas = sync.OnceValue(func() map[string]json.RawMessage {
	schemas := map[string]json.RawMessage{}
	for _, t := range tools.List(nil) {
		schemas[t.Name] = t.OutputSchema
	}
	return schemas
})

// fitsSchema checks a result as a strict client does, which drops one that does not fit.
func fitsSchema(tool string, r flighttest.Result) error {
	published := outputSchemas()[tool]
	if published == nil {
		return nil // a tool that may give a picture has none
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(published, &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var object any
	if err := json.Unmarshal([]byte(r.Text), &object); err != nil {
		return err
	}
	return resolved.Validate(object)
}
