package metrics

import (
	"regexp"
	"strconv"
	"strings"
)

// write gives a label's value after = or !=, and a regular expression for all the values after =~ or !~.
func (prometheus) write(before string, v values) (string, error) {
	opener, at := openInPromQL(before)
	switch opener {
	case '#':
		return "", nil
	case 0:
		return "", malformed(`%s stands outside quotes: write it as in label=~"%[1]s"`, v)
	}
	text := v.all[0]
	if isPattern := strings.HasSuffix(strings.TrimSpace(before[:at]), "~"); isPattern {
		text = "(" + v.join("|", regexp.QuoteMeta) + ")"
	} else if v.several() {
		return "", malformed(`%s is a list: match it with =~, as in label=~"%[1]s"`, v)
	}
	if opener != '`' {
		return quotedWith(opener, text), nil
	}
	if strings.Contains(text, "`") {
		return "", malformed("the value of %s has a backtick: put the placeholder in double quotes", v)
	}
	return text, nil
}

// quotedWith is the inside of a PromQL string, which has Go's escapes.
func quotedWith(quote byte, text string) string {
	quoted := strconv.Quote(text)
	inside := quoted[1 : len(quoted)-1]
	if quote == '\'' {
		return strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(inside)
	}
	return inside
}

// openInPromQL finds the quote or the # that is still open at the end of the text. It is 0 if none is.
func openInPromQL(text string) (opener byte, at int) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case opener == 0:
			if strings.IndexByte("\"'`#", c) >= 0 {
				opener, at = c, i
			}
		case opener == '#':
			if c == '\n' || c == '\r' {
				opener = 0
			}
		case c == opener:
			opener = 0
		case c == '\\' && opener != '`':
			i++
		}
	}
	return opener, at
}
