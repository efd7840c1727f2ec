package statedir

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// Credential is a secret that a daemon keeps in its folder for mavgate's own commands.
type Credential string

const (
	// Operator opens the operator's API, and not MCP.
	Operator Credential = "operator"
	// Agent opens MCP to stdio and call, and not the operator's API.
	Agent Credential = "agent"

	tokenPrefix = "mavgate1_"
	tokenLength = len(tokenPrefix) + 26 // the length of rand.Text
)

func (c Credential) file() string { return string(c) + ".token" }

// Tokens returns both credentials, and makes those that the folder lacks.
func (c *Claim) Tokens() (operator, agent string, err error) {
	if operator, err = c.token(Operator, ""); err != nil {
		return "", "", err
	}
	agent, err = c.token(Agent, operator)
	return operator, agent, err
}

func (c *Claim) token(of Credential, taken string) (string, error) {
	token, err := c.dir.Token(of)
	if err != nil || token == taken {
		token = tokenPrefix + rand.Text()
	}
	// Written even when unchanged, which mends a mode that has been widened.
	if err := writeFile(c.dir.path(of.file()), []byte(token+"\n")); err != nil {
		return "", c.dir.unusable(err)
	}
	return token, nil
}

// Token reads a credential.
func (d Dir) Token(of Credential) (string, error) {
	data, err := d.ReadFile(of.file())
	if err != nil {
		return "", fmt.Errorf("cannot read the %s's token: %w; run as the user who started the daemon", of, err)
	}
	token := strings.TrimSpace(string(data))
	if !strings.HasPrefix(token, tokenPrefix) || len(token) < tokenLength {
		return "", fmt.Errorf("%s holds no token; restart the daemon to make a new one", d.path(of.file()))
	}
	return token, nil
}
