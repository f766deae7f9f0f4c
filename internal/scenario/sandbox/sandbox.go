// Package sandbox runs the simulator on the real clock, behind a real socket.
//
// It may import any package but cli itself. No code that runs a real release imports it.
package sandbox

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
)

// setUp is quicker than AWS, so that a release takes about 20 seconds.
const setUp = `
aws --launch 2s --terminate 1s
image ami-old --boot 3s
image ami-good --boot 3s
image ami-flaky --boot 3s --errors 0.3
image ami-broken --broken --console "web: fatal: /etc/web/config.yaml: no such file or directory"
template web ami-old
target-group web --interval 2s --drain 5s --rate 20
group web-v001 --template web:1 --target-groups web --tag cutover:service=web;cutover:release=v001-sandbox
`

// Account is a simulated account with one service running.
type Account struct {
	world  *sim.World
	routes http.ServeMux
}

// New returns an Account that starts now. Lines in the scenarios' language can add to it.
func New(more ...string) (*Account, error) {
	parsed, err := scenario.Read("sandbox", strings.NewReader(setUp+strings.Join(more, "\n")))
	if err != nil {
		return nil, err
	}
	world, err := parsed.Build(time.Now())
	if err != nil {
		return nil, err
	}
	a := &Account{world: world}
	a.routes.HandleFunc("/", a.serveAccount)
	a.routes.Handle("/api/v1/", world)
	if world.HasPrometheus() {
		a.routeMetrics()
	}
	return a, nil
}

// Counts says what the account has now, and how its requests have fared.
func (a *Account) Counts() (counts sim.Counts) {
	a.world.Do(time.Now(), func() { counts = a.world.Counts() })
	return counts
}

// ServeHTTP brings the world up to the present, and then answers.
func (a *Account) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	a.world.Do(time.Now(), func() {})
	a.routes.ServeHTTP(out, r)
}

// serveAccount answers a POST as AWS, and a GET with the Counts.
func (a *Account) serveAccount(out http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		a.world.ServeHTTP(out, r)
		return
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(a.Counts()) // the caller may have gone
}
