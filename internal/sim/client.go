package sim

import (
	"net/http"
	"net/http/httptest"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Client is a function that can stand in for the SDK's HTTP client.
type Client func(*http.Request) (*http.Response, error)

// Do sends the request.
func (c Client) Do(r *http.Request) (*http.Response, error) { return c(r) }

// Answer serves a request in process.
func (w *World) Answer(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	w.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// Config returns an SDK configuration whose calls go to the client and never
// to a network. They are unsigned, since the simulator checks no signature.
func Config(client Client) aws.Config {
	return aws.Config{Region: Region, Credentials: aws.AnonymousCredentials{}, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client}
}
