package scenario

import (
	"encoding/json"
	"errors"
	"strings"
)

// storeSecret stores what a metric's secret holds. A later line with its name replaces it.
type storeSecret struct {
	Name     string `arg:"" json:"-"`
	URL      string `json:"url,omitempty"`
	Token    string `json:"token,omitempty"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
}

func (v *storeSecret) act(s *stage) error {
	if !strings.HasPrefix(v.Name, "secretsmanager:") && !strings.HasPrefix(v.Name, "ssm:") {
		return errors.New("a secret's name is secretsmanager:NAME or ssm:NAME")
	}
	value, err := json.Marshal(v)
	s.world.SetSecret(v.Name, string(value))
	return err
}
