//go:build integration

package integration

import (
	"bytes"
	wire "encoding/binary"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cutover/cutover/internal/sim/promql"
)

// prometheus is the URL of a real server.
type prometheus string

func startPrometheus(t *testing.T, config string) prometheus {
	t.Helper()
	address := freeAddress(t)
	cmd := nowhere.command(t, need(t, "prometheus"),
		"--web.listen-address", address, "--web.enable-remote-write-receiver")
	if err := os.WriteFile(filepath.Join(cmd.Dir, "prometheus.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	server := launch(t, cmd)
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Logf("Prometheus's log:\n%s", &server.stderr)
		}
	})
	eventually(t, "Prometheus is ready", func() bool {
		status, _, _ := fetch("http://"+address+"/-/ready", "", nil)
		return status == http.StatusOK
	})
	return prometheus("http://" + address)
}

// fetch posts the body, if there is one, and returns the reply whatever its status.
func fetch(address, contentType string, body []byte) (status int, reply string, err error) {
	var response *http.Response
	if body == nil {
		response, err = http.Get(address)
	} else {
		response, err = http.Post(address, contentType, bytes.NewReader(body))
	}
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	all, err := io.ReadAll(response.Body)
	return response.StatusCode, string(all), err
}

func (p prometheus) ask(t *testing.T, path string, form url.Values) (int, string) {
	t.Helper()
	status, reply, err := fetch(string(p)+path, "application/x-www-form-urlencoded", []byte(form.Encode()))
	if err != nil {
		t.Fatal(err)
	}
	return status, reply
}

// store gives the server samples from the past through remote write, so that a test need not wait for scrapes.
func (p prometheus) store(t *testing.T, all []*promql.Series) {
	t.Helper()
	var request []byte
	for _, series := range all {
		request = withField(request, 1, encodeSeries(series))
	}
	status, reply, err := fetch(string(p)+"/api/v1/write", "application/x-protobuf", asSnappy(request))
	if status != http.StatusNoContent {
		t.Fatalf("remote write: %d %s %v", status, reply, err)
	}
}

// The wire types of Protocol Buffers.
const varint, fixed64, withLength = 0, 1, 2

func withField(message []byte, number byte, contents []byte) []byte {
	return append(wire.AppendUvarint(append(message, number<<3|withLength), uint64(len(contents))), contents...)
}

func encodeSeries(series *promql.Series) (message []byte) {
	for _, name := range slices.Sorted(maps.Keys(series.Labels)) {
		message = withField(message, 1, withField(withField(nil, 1, []byte(name)), 2, []byte(series.Labels[name])))
	}
	for _, sample := range series.Samples {
		bits := math.Float64bits(sample.Value)
		if sample.Stale {
			bits = 0x7ff0000000000002 // the NaN that Prometheus keeps for it
		}
		value := wire.LittleEndian.AppendUint64([]byte{1<<3 | fixed64}, bits)
		message = withField(message, 2, wire.AppendUvarint(append(value, 2<<3|varint), uint64(sample.At.UnixMilli())))
	}
	return message
}

// asSnappy is Snappy's format without compression: the length, and then one literal.
func asSnappy(data []byte) []byte {
	const literalWithLongLength = 63 << 2
	head := append(wire.AppendUvarint(nil, uint64(len(data))), literalWithLongLength)
	return append(wire.LittleEndian.AppendUint32(head, uint32(len(data)-1)), data...)
}
