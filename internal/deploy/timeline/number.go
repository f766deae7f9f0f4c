package timeline

import (
	"math"
	"strconv"
)

// UsualDigits is how many of a number's digits people are shown.
const UsualDigits = 3

// Number is a reading for people: 0.00123 or 20481. Only the very large and the very small get an exponent.
func Number(value float64, digits int) string {
	size := math.Abs(value)
	switch {
	case value == 0:
		return "0"
	case size < 1e-6 || size >= 1e12:
		return strconv.FormatFloat(value, 'g', digits, 64)
	case size >= math.Pow10(digits):
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
