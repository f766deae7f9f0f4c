package steps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The bounds of what is kept of one console.
const (
	consoleLines = 30
	longestLine  = 200
)

// secrets are the shapes that boot scripts print. The first group of each is kept.
var secrets = []*regexp.Regexp{
	// The output may begin or end inside a key.
	regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`),
	regexp.MustCompile(`(?i)((?:passw(?:or)?d|passphrase|[_-]pass|_pwd|secret|token|credential|[_-]key|apikey|accesskey|authorization)[\w-]*["']?[ \t]*[=:][ \t]*)\S.*`),
	regexp.MustCompile(`(?i)(--(?:password|secret|token|api-key)[\w-]*[ \t]+|\bbearer[ \t]+)\S.*`),
	regexp.MustCompile(`(://[^/\s:@]*:)\S+@`),
	regexp.MustCompile(`()\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]+\.[\w-]+\.[\w-]*|(?:gh[pousr]|github_pat|sk_live)_\w{16,}|xox[a-z]-[\w-]+)`),
}

// encoded matches what may be a key with no label.
var encoded = regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`)

// consoleTail is the end of a console, without colours or what looks like a secret.
func consoleTail(output string) string {
	output = strings.ReplaceAll(ansi.Strip(strings.ToValidUTF8(output, "?")), "\r", "\n")
	for _, secret := range secrets {
		output = secret.ReplaceAllString(output, "${1}[hidden]")
	}
	output = encoded.ReplaceAllStringFunc(output, func(word string) string {
		if word == strings.ToLower(word) {
			return word // a path or a hash
		}
		return "[hidden]"
	})
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, clip(line, longestLine))
		}
	}
	return strings.Join(lines[max(len(lines)-consoleLines, 0):], "\n")
}

// troubles is in order of how much a line that matches tells.
var troubles = []*regexp.Regexp{
	regexp.MustCompile(`(?i)\b(panic|fatal|segfault|out of memory|no space left|permission denied|no such file|command not found|connection refused|already in use)\b`),
	regexp.MustCompile(`(?i)\b(error|exception|failed|cannot)\b`),
}

// tellingLine is the line that most looks like the trouble, or "".
func tellingLine(tail string) string {
	for _, trouble := range troubles {
		for _, line := range slices.Backward(strings.Split(tail, "\n")) {
			if trouble.MatchString(line) {
				return line
			}
		}
	}
	return ""
}
