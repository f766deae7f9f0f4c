// Package judge has the statistics of the comparison with blue, which docs/compare.md describes.
//
// It is pure, and imports only cloud and metric.
package judge
