package metrics

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/metric"
)

// secretLife is how long a secret is used before it is read again.
const secretLife = 5 * time.Minute

// secrets reads credentials from Secrets Manager and Parameter Store.
type secrets struct {
	client   aws.HTTPClient
	signer   signer
	region   string
	endpoint *string
	now      func() time.Time

	mu    sync.Mutex
	cache map[string]secret
}

// secret is the JSON that is stored.
type secret struct {
	URL string `json:"url"`
	credentials
	readAt time.Time
}

// credentials refuses any address but the secret's own. No error quotes the secret, which may be any of the account's.
func (s *secrets) credentials(ctx context.Context, source metric.Source, to *url.URL) (credentials, error) {
	stored, err := s.get(ctx, source.Secret)
	if err != nil {
		return credentials{}, err
	}
	if err := stored.check(source, to); err != nil {
		s.forget(source.Secret) // so that a correction counts at once
		return credentials{}, err
	}
	return stored.credentials, nil
}

func (s secret) check(source metric.Source, to *url.URL) error {
	allowed, err := parseAddress(s.URL)
	switch name := source.Secret; {
	case err != nil:
		return denied(`the secret %s has no usable "url": add the one address that it may be sent to`, name)
	case allowed.String() != to.String():
		return denied(`the secret %s is not for %s: its "url" and the metric's must be the same`, name, to)
	case source.Provider == metric.Datadog && (s.APIKey == "" || s.AppKey == ""):
		return denied(`the secret %s lacks Datadog's keys: give it "api_key" and "app_key"`, name)
	case source.Provider == metric.Prometheus && s.Token == "" && (s.Username == "" || s.Password == ""):
		return denied(`the secret %s has no credentials: give it "token", or "username" and "password"`, name)
	case strings.ContainsFunc(s.Token+s.Username+s.Password+s.APIKey+s.AppKey, unicode.IsControl):
		return denied("the secret %s has a value with a line break or a control character: correct it", name)
	}
	return nil
}

func (s *secrets) get(ctx context.Context, name string) (secret, error) {
	s.mu.Lock()
	cached, found := s.cache[name]
	s.mu.Unlock()
	if found && s.now().Sub(cached.readAt) < secretLife {
		return cached, nil
	}
	text, err := s.fetch(ctx, name)
	if err != nil {
		return secret{}, err
	}
	stored := secret{readAt: s.now()}
	if json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &stored) != nil {
		return secret{}, denied(`the secret %s is not JSON: store it as {"url": "https://…", "token": "…"}`, name)
	}
	for _, value := range []*string{&stored.Token, &stored.APIKey, &stored.AppKey} {
		*value = strings.TrimSpace(*value)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache == nil {
		s.cache = map[string]secret{}
	}
	s.cache[name] = stored
	return stored, nil
}

// forget reports whether the secret had been read.
func (s *secrets) forget(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.cache[name]
	delete(s.cache, name)
	return found
}
