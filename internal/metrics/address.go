package metrics

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// parseAddress gives a server's address in one spelling, so that two can be compared as text.
// The path is left as it is, since servers differ in what they make of dots and escapes.
func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "":
		return nil, errors.New("is no web address")
	case address.User != nil, strings.ContainsAny(text, "?#"):
		return nil, errors.New("has more than a server's address")
	case !plainHost.MatchString(address.Host):
		return nil, errors.New("has a host name that is not in ASCII")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	address.Host = strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
	return address, nil
}

var plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)

const regionPattern = `[a-z]{2,4}(?:-[a-z]+)+-\d+`

var (
	regionInHost = regexp.MustCompile(`\.(` + regionPattern + `)\.(?:vpce\.)?(?:amazonaws|api)\.`)
	aRegion      = regexp.MustCompile(`^` + regionPattern + `$`)
)

// regionOf is "" for a host that names none.
func regionOf(address *url.URL) string {
	if found := regionInHost.FindStringSubmatch(address.Host); found != nil {
		return found[1]
	}
	return ""
}
