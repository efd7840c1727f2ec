package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

// callTimeout outlasts every tool call but one that was asked to wait.
const callTimeout = time.Minute

type callCmd struct {
	Tool      string   `arg:"" predictor:"tool" help:"The tool's name; mavgate tools lists them."`
	Arguments []string `arg:"" optional:"" name:"NAME=VALUE" sep:"none" help:"Its arguments. Lists and objects are written as JSON."`
	Picture   string   `placeholder:"FILE" help:"Save the picture that comes with the result."`
}

func (c *callCmd) Help() string {
	return `The result is printed as JSON. A refusal is printed the same way, with exit code 1.

	mavgate call takeoff altitude_m=10 arm=true confirm=true
	mavgate call wait
	mavgate call fly_mission waypoints='[{"latitude_deg":-35.3628,"longitude_deg":149.1652,"relative_altitude_m":15}]'`
}

func (c *callCmd) Run(ctx context.Context, e *env) error {
	values, err := splitPairs(c.Arguments)
	if err != nil {
		return usageError{err}
	}
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	call := tools.Call{Name: c.Tool}
	if call.Arguments, err = typeArguments(values, inputSchema(c.Tool, api.Daemon.Vehicles)); err != nil {
		return err
	}
	if isTerminal(e.stderr) {
		call.Progress = func(_, _ float64, message string) { note(e.stderr, oneLine(message)) }
	}

	limit := callTimeout
	if strings.Contains(string(call.Arguments), `"wait_s"`) {
		limit += tools.LongestCall
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	client, err := mcpserver.Dial(ctx, api.Daemon.URL()+"/mcp", api.Agent)
	if err != nil {
		return api.Unreachable(err)
	}
	defer client.Close()
	result, err := client.Call(ctx, call)
	if err != nil {
		result = mcpserver.Unanswered(call, err)
	}
	if err := c.savePicture(e, result.Picture); err != nil {
		return errors.Join(printJSON(e.stdout, result.JSON), err)
	}
	if err := printJSON(e.stdout, result.JSON); err != nil || !result.IsError {
		return err
	}
	return errShown
}

func (c *callCmd) savePicture(e *env, picture []byte) error {
	switch {
	case picture == nil:
		return nil
	case c.Picture == "":
		note(e.stderr, "The result came with a picture; add --picture FILE to save it.")
		return nil
	}
	format := strings.TrimPrefix(http.DetectContentType(picture), "image/")
	if named := strings.ToLower(filepath.Ext(c.Picture)); named != "."+format && (named != ".jpg" || format != "jpeg") {
		note(e.stderr, "The picture is saved as "+strings.ToUpper(format)+", whatever its name says.")
	}
	return os.WriteFile(c.Picture, picture, 0o600)
}

func splitPairs(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("%q is not NAME=VALUE; write it like altitude_m=10", pair)
		}
		if _, twice := values[name]; twice {
			return nil, fmt.Errorf("%q is given twice; keep one", name)
		}
		values[name] = value
	}
	return values, nil
}

// inputSchema is nil for an unknown tool, which the daemon answers with suggestions.
func inputSchema(name string, vehicles []string) json.RawMessage {
	for _, t := range tools.List(vehicles) {
		if t.Name == name {
			return t.InputSchema
		}
	}
	return nil
}

// typeArguments gives each value the type that schema declares for it. A value that does not fit
// goes as text, so that the daemon words the refusal and records it.
func typeArguments(values map[string]string, schema json.RawMessage) (json.RawMessage, error) {
	var declared struct {
		Properties map[string]struct{ Type any }
	}
	if schema != nil {
		if err := json.Unmarshal(schema, &declared); err != nil {
			return nil, fmt.Errorf("reading the tool's schema: %w", err)
		}
	}
	typed := map[string]any{}
	for name, text := range values {
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case declared.Properties[name].Type == "string":
			typed[name] = text
		case json.Valid([]byte(text)):
			typed[name] = json.RawMessage(text)
		case err == nil && geo.Finite(number): // .5 or +5
			typed[name] = number
		default:
			typed[name] = text
		}
	}
	return json.Marshal(typed)
}
