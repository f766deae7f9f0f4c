package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"github.com/cutover/cutover/metric"
)

const (
	token     = `s3cr3t/"t+ken`
	workspace = "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1"
)

// signIns has every way to sign in with what the process has, by the start of a header that it sends.
func signIns(t *testing.T) map[string]metric.Query {
	t.Setenv("THE_SECRET", token+"\n")
	bearer, basic, signed := promQuery("x"), promQuery("x"), promQuery("x")
	bearer.TokenEnv, basic.Username, basic.PasswordEnv, signed.SigV4 = "THE_SECRET", "me", "THE_SECRET", true
	return map[string]metric.Query{
		"Authorization: Bearer " + token:                bearer,
		"Authorization: Basic bWU6czNjcjN0LyJ0K2tlbg==": basic,
		"X-Amz-Security-Token: the-session-token":       signed,
		"DD-APPLICATION-KEY: the-app-key":               datadogQuery(t, ""),
	}
}

func TestTheProcessesSecretsGoOnlyWhereItWasTold(t *testing.T) {
	for header, query := range signIns(t) {
		b := newBench(answering(500, ""))
		query.Given, query.Tenant = false, "shop"
		_, err := b.Latest(t.Context(), query, noon)
		if wantError(t, err, metric.ErrDenied, "only the release's record names"); len(b.sent) > 0 {
			t.Fatalf("%s went to an address from a record", header)
		}
		query.Given = true
		_, _ = b.Latest(t.Context(), query, noon)
		name, want, _ := strings.Cut(header, ": ")
		if got := b.sent[0].Header; got.Get(name) != want || got.Get("X-Scope-OrgID") != "shop" {
			t.Errorf("want %s and the tenant in %v", header, got)
		}
	}
}

func TestAVariableThatHoldsNoTokenIsNamed(t *testing.T) {
	query := promQuery("x")
	query.TokenEnv = "THE_SECRET"
	for value, want := range map[string]string{" ": "$THE_SECRET is not set", "a\nb": "more than one line"} {
		t.Setenv("THE_SECRET", value)
		_, err := newBench(nil).Latest(t.Context(), query, noon)
		wantError(t, err, metric.ErrDenied, want)
	}
}

func TestARecordGetsASignatureOnlyForAmazonsWorkspaces(t *testing.T) {
	for address, want := range map[string]string{
		workspace: "/eu-west-1/aps/",
		"https://aps-workspaces-fips.us-gov-west-1.api.aws:443/workspaces/ws-1/":      "/us-gov-west-1/aps/",
		"http://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1":               "",
		"https://aps-workspaces.eu-west-1.amazonaws.com:8443/workspaces/ws-1":         "",
		"https://aps-workspaces.eu-west-1.amazonaws.com.other.test/workspaces/ws-1":   "",
		"https://aps-workspaces.eu-west-1.amazonaws.com@other.test/workspaces/ws-1":   "",
		"https://my-aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1":           "",
		"https://aps-workspaces.s3.amazonaws.com/workspaces/ws-1":                     "",
		"https://aps-workspaces.s3-us-west-2.amazonaws.com/workspaces/ws-1":           "",
		"https://other.test/aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1":   "",
		"https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1/alertmanager": "",
	} {
		b, query := newBench(answering(200, oneSample)), promQuery("x")
		query.URL, query.SigV4, query.Given = address, true, false
		_, err := b.Latest(t.Context(), query, noon)
		switch {
		case want == "" && (err == nil || len(b.sent) > 0):
			t.Errorf("%s was sent a signature", address)
		case want != "" && (err != nil || !strings.Contains(b.sent[0].Header.Get("Authorization"), want)):
			t.Errorf("%s: %v, or its signature lacks %s", address, err, want)
		}
	}
}

func withSecret(b *bench, name, address, token string) metric.Query {
	b.world.SetSecret(name, fmt.Sprintf("\uFEFF{\"url\": %q, \"token\": %q}\r\n", address, token))
	query := promQuery("x")
	query.URL, query.Secret, query.Given = address, name, false
	return query
}

func TestAStoredSecretGoesOnlyToItsOwnAddress(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://prom.test/team": true, "HTTPS://PROM.test:443/team/": true,
		"http://prom.test/team": false, "https://prom.test:8443/team": false, "https://prom.test": false,
		"https://prom.test/team2": false, "https://prom.test/TEAM": false, "https://prom.test/team/more": false,
		"https://prom.test/team/../other": false, "https://prom.test/team/%2e%2e/other": false,
		"https://prom.test/team?to=other": false, "https://prom.test/team#": false,
		"https://prom.test.other.test/team": false, "https://prom.test@other.test/team": false,
		"https://other.test/prom.test/team": false, "https://pr\u043em.test/team": false,
	} {
		for _, name := range []string{"secretsmanager:team/token", "ssm:/team/token"} {
			b := newBench(answering(200, oneSample))
			query := withSecret(b, name, "https://prom.test/team", token)
			if _, err := b.Latest(t.Context(), query, noon); err != nil { // so that it is in the cache
				t.Fatal(err)
			}
			query.URL, query.Given = address, true
			_, err := b.Latest(t.Context(), query, noon)
			if sent := len(b.sent) == 2; sent != allowed || (err == nil) != allowed {
				t.Errorf("%s for %s: sent %t, %v", name, address, sent, err)
			}
			if got := b.sent[0].Header.Get("Authorization"); got != "Bearer "+token {
				t.Errorf("it sent %q", got)
			}
		}
	}
}

func TestASecretOfAnotherKindIsNeitherSentNorShown(t *testing.T) {
	for stored, want := range map[string]string{
		"hunter2":                                             "is not JSON",
		`{"username":"db","password":"hunter2"}`:              `no usable "url"`,
		`{"url":"postgres://db:hunter2@db"}`:                  `no usable "url"`,
		`{"url":"https://hunter2.test"}`:                      "is not for https://prom.test",
		`{"url":"https://prom.test","api_key":"hunter2"}`:     "has no credentials",
		`{"url":"https://prom.test","token":"hunter2\nmore"}`: "line break",
	} {
		b, query := newBench(nil), promQuery("x")
		query.Secret = "secretsmanager:db"
		b.world.SetSecret(query.Secret, stored)
		_, err := b.Latest(t.Context(), query, noon)
		if strings.Contains(wantError(t, err, metric.ErrDenied, want).Reason, "hunter2") {
			t.Errorf("it shows the secret: %v", err)
		}
	}
}

func TestASecretIsReadFromAWSAlone(t *testing.T) {
	for secret, host := range map[string]string{
		"ssm:/missing": "ssm.us-east-1.amazonaws.com",
		"secretsmanager:arn:aws-cn:secretsmanager:cn-north-1:1:secret:a": "secretsmanager.cn-north-1.amazonaws.com.cn",
		"ssm:arn:aws:ssm:other.test/:1:parameter/a":                      "",
		"ssm:arn:aws:ssm:s3:1:parameter/a":                               "",
		"other.test/:a":                                                  "",
	} {
		b, query := newBench(nil), promQuery("x")
		query.Secret = secret
		_, err := b.Latest(t.Context(), query, noon)
		if host == "" {
			wantError(t, err, metric.ErrMalformed, "names none")
		} else if wantError(t, err, metric.ErrDenied, "does not exist"); b.secretReads[0].URL.Host != host {
			t.Errorf("%s was read from %s", secret, b.secretReads[0].URL)
		}
	}
}

func TestASecretIsReadAgainWhenItIsOldOrRefused(t *testing.T) {
	const name = "ssm:/token"
	valid := "first"
	b := newBench(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+valid {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte(oneSample))
	})
	query := withSecret(b, name, "https://prom.test", valid)
	expect := func(when string, works bool, reads, queries int) {
		t.Helper()
		b.sent, b.secretReads = nil, nil
		if _, err := b.Latest(
			t.Context(),
			query,
			noon,
		); (err == nil) != works || len(b.secretReads) != reads ||
			len(b.sent) != queries {
			t.Errorf("%s: %d reads, %d queries, %v", when, len(b.secretReads), len(b.sent), err)
		}
	}
	expect("at first", true, 1, 1)
	expect("again", true, 0, 1)
	b.now = b.now.Add(secretLife)
	expect("later", true, 1, 1)
	valid = "second"
	expect("revoked", false, 1, 1)
	withSecret(b, name, "https://prom.test", valid)
	expect("rotated", true, 1, 2)
	valid = "third"
	withSecret(b, name, "https://other.test", valid)
	expect("moved", false, 1, 1)
}

func TestNoErrorRepeatsACredential(t *testing.T) {
	for _, status := range []int{200, 400, 401, 403, 500} {
		b := newBench(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			h := r.Header
			echo := asJSON(
				fmt.Sprintf("%s %q %s %s", password, h["Authorization"], url.QueryEscape(h.Get("Authorization")),
					h.Get("X-Amz-Security-Token")+h.Get("DD-API-KEY")+h.Get("DD-APPLICATION-KEY")),
			)
			answering(status, fmt.Sprintf(`{"status":"error","error":%s,"errors":[%[1]s]}`, echo))(w, r)
		})
		queries := signIns(t)
		queries["stored"] = withSecret(b, "ssm:/token", "https://prom.test", token)
		for name, query := range queries {
			_, err := b.Latest(t.Context(), query, noon)
			for _, secret := range []string{"s3cr3t", "bWU6czNj", "the-session", "the-api-key", "the-app-key"} {
				if err == nil || strings.Contains(err.Error(), secret) {
					t.Errorf("%d with %s: %v", status, name, err)
				}
			}
		}
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a redirect was followed with %v", r.Header)
	}))
	defer elsewhere.Close()
	for _, status := range []int{302, 307} {
		server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, status))
		defer server.Close()
		for _, client := range []aws.HTTPClient{nil, awshttp.NewBuildableClient(), &http.Client{}} {
			_, err := New(
				aws.Config{HTTPClient: client},
				time.Now,
			).Latest(t.Context(), datadogQuery(t, server.URL), noon)
			wantError(t, err, metric.ErrMalformed, "follows no redirect")
		}
	}
}
